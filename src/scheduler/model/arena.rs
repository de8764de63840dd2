//! Storage by small ids, which are used again after their removal.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use slab::Slab;

pub trait Id: Copy {
    fn from_slot(slot: usize) -> Self;
    fn slot(self) -> usize;
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl Id for $name {
            fn from_slot(slot: usize) -> Self {
                $name(slot as u32)
            }

            fn slot(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(NodeId, QueueId, AppId, PodId);

pub struct Arena<I, T>(Slab<T>, PhantomData<I>);

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Arena(Slab::new(), PhantomData)
    }
}

impl<I: Id, T> Arena<I, T> {
    pub fn insert_with(&mut self, make: impl FnOnce(I) -> T) -> I {
        let id = I::from_slot(self.0.vacant_key());
        self.0.insert(make(id));
        id
    }

    pub fn remove(&mut self, id: I) -> T {
        self.0.remove(id.slot())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.slot())
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.0.iter().map(|(slot, item)| (I::from_slot(slot), item))
    }

    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.0.get_mut(id.slot())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (I, &mut T)> {
        self.0
            .iter_mut()
            .map(|(slot, item)| (I::from_slot(slot), item))
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.slot()]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.slot()]
    }
}
