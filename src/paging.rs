//! Keeps the pages of a list small. The API server counts a page in objects, and an object can have megabytes.

const MOST_BYTES: usize = 8 << 20;

/// How many objects to ask for.
pub struct PageSize {
    objects: u32,
    most_objects: u32,
}

impl PageSize {
    pub fn new(most_objects: u32) -> PageSize {
        PageSize {
            objects: most_objects,
            most_objects,
        }
    }

    pub fn objects(&self) -> u32 {
        self.objects
    }

    /// A reader gives up on a page that has more. A page of one object cannot be made smaller.
    pub fn most_bytes(&self) -> usize {
        if self.objects > 1 {
            MOST_BYTES
        } else {
            usize::MAX
        }
    }

    /// Says whether a page of which `bytes` were read is whole. If not, it is to be asked for again.
    pub fn accept(&mut self, bytes: usize) -> bool {
        let is_whole = bytes <= self.most_bytes();
        if !is_whole {
            self.objects = self.objects.div_ceil(4);
        } else if bytes < MOST_BYTES / 4 {
            self.objects = (2 * self.objects).min(self.most_objects);
        }
        is_whole
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_shrink_for_large_objects_and_grow_again() {
        let mut size = PageSize::new(500);
        while !size.accept(size.objects() as usize * 2 * MOST_BYTES) {}
        assert_eq!(size.objects(), 1);
        for _ in 0..10 {
            assert!(size.accept(size.objects() as usize * 1000));
        }
        assert_eq!(size.objects(), 500);
    }
}
