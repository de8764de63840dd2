//! The library's modules as its source declares them, without the code under `#[cfg(test)]`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, ItemImpl, Type, UseTree, Visibility};

/// The segments of a Rust path. A module's path counts from the crate's root, and the root's is empty.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// The types that have an `impl` block of their own here.
    pub implemented: BTreeSet<String>,
    defined: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// The paths in code and in private imports. A re-export alone is not a use.
    mentioned: BTreeSet<Segments>,
    /// Each `mod` item, with its contents if they are inline.
    declared: Vec<(String, Option<Vec<Item>>)>,
}

pub struct Library {
    pub modules: BTreeMap<Segments, Module>,
}

/// What a path leads to: a module, or an item that the module defines.
struct Target {
    module: Segments,
    item: Option<String>,
}

/// Ends the search among globs that import each other.
const LONGEST_CHAIN: usize = 12;

impl Library {
    pub fn read(src: &Path) -> Library {
        let mut library = Library {
            modules: BTreeMap::new(),
        };
        let root = src.join("lib.rs");
        library.add(Vec::new(), &root, &parse(&root), src);
        library
    }

    fn add(&mut self, path: Segments, file: &Path, items: &[Item], folder: &Path) {
        let mut module = Module {
            file: file.into(),
            ..Module::default()
        };
        for item in items {
            module.visit_item(item);
        }
        for (name, inline) in std::mem::take(&mut module.declared) {
            let folder = folder.join(&name);
            let child = [path.clone(), vec![name]].concat();
            if let Some(items) = inline {
                self.add(child, file, &items, &folder);
            } else {
                let flat = folder.with_extension("rs");
                let file = if flat.exists() {
                    flat
                } else {
                    folder.join("mod.rs")
                };
                self.add(child, &file, &parse(&file), &folder);
            }
        }
        self.modules.insert(path, module);
    }

    /// Each item of the library that `user` names, with the module that defines it. A call of a method names nothing.
    pub fn uses(&self, user: &Segments) -> Vec<(Segments, String)> {
        let mentioned = self.modules[user].mentioned.iter();
        mentioned
            .filter_map(|path| self.resolve(user, path, LONGEST_CHAIN))
            .filter_map(|target| Some((target.module, target.item?)))
            .collect()
    }

    fn resolve(&self, from: &Segments, path: &[String], steps: usize) -> Option<Target> {
        let mut module = from.clone();
        for (position, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "self" => {}
                "super" => drop(module.pop()),
                _ => {
                    let target = self.look_up(&module, name, position + 1 < path.len(), steps)?;
                    if target.item.is_some() {
                        return Some(target);
                    }
                    module = target.module;
                }
            }
        }
        Some(Target { module, item: None })
    }

    /// A function may share its name with a module, so `is_prefix` says whether `::` follows the name.
    fn look_up(
        &self,
        scope: &Segments,
        name: &str,
        is_prefix: bool,
        steps: usize,
    ) -> Option<Target> {
        let (module, steps) = (&self.modules[scope], steps.checked_sub(1)?);
        let child = [scope.clone(), vec![name.into()]].concat();
        let has_own_meaning = module.defined.contains(name) || module.imports.contains_key(name);
        if self.modules.contains_key(&child) && (is_prefix || !has_own_meaning) {
            return Some(Target {
                module: child,
                item: None,
            });
        }
        if module.defined.contains(name) {
            return Some(Target {
                module: scope.clone(),
                item: Some(name.into()),
            });
        }
        if let Some(path) = module.imports.get(name) {
            return self.resolve(scope, path, steps);
        }
        let mut globs = module.globs.iter().filter(|glob| glob[0] != name);
        globs.find_map(|glob| {
            let source = self
                .resolve(scope, glob, steps)
                .filter(|it| it.item.is_none())?;
            self.look_up(&source.module, name, is_prefix, steps)
        })
    }
}

fn parse(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let parsed = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    parsed.items
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes
        .iter()
        .filter_map(|it| it.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree, is_private: bool) {
        let (source, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree, is_private);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.import(path.clone(), tree, is_private);
                }
                return;
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(it) if it.ident == "self" => (&it.ident, path[path.len() - 1].clone()),
            UseTree::Name(it) => (&it.ident, it.ident.to_string()),
            UseTree::Rename(it) => (&it.ident, it.rename.to_string()),
        };
        path.push(source.to_string());
        if is_private {
            self.mentioned.insert(path.clone());
        }
        self.imports.insert(name, path);
    }

    /// A macro's input has no grammar, so every run of names joined by `::` counts as a path.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Segments::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => colons += 1,
                TokenTree::Ident(name) if colons == 2 => {
                    path.push(name.to_string());
                    colons = 0;
                }
                other => {
                    self.mentioned.insert(std::mem::take(&mut path));
                    colons = 0;
                    match other {
                        TokenTree::Ident(name) => path.push(name.to_string()),
                        TokenTree::Group(group) => self.scan(group.stream()),
                        _ => {}
                    }
                }
            }
        }
        self.mentioned.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(it) => (&it.attrs, Some(&it.ident)),
            Item::Enum(it) => (&it.attrs, Some(&it.ident)),
            Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Item::Impl(it) => (&it.attrs, None),
            Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
            Item::Mod(it) => (&it.attrs, None),
            Item::Static(it) => (&it.attrs, Some(&it.ident)),
            Item::Struct(it) => (&it.attrs, Some(&it.ident)),
            Item::Trait(it) => (&it.attrs, Some(&it.ident)),
            Item::Type(it) => (&it.attrs, Some(&it.ident)),
            Item::Use(it) => (&it.attrs, None),
            _ => panic!(
                "{:?} has a kind of item that this test cannot read",
                self.file
            ),
        };
        if is_for_tests(attributes) {
            return;
        }
        if let Some(name) = name {
            self.defined.insert(name.to_string());
        }
        match item {
            Item::Mod(it) => {
                let inline = it.content.clone().map(|(_, items)| items);
                self.declared.push((it.ident.to_string(), inline));
            }
            Item::Use(it) => self.import(
                Vec::new(),
                &it.tree,
                matches!(it.vis, Visibility::Inherited),
            ),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_item_impl(&mut self, block: &ItemImpl) {
        if let (None, Type::Path(own)) = (&block.trait_, &*block.self_ty)
            && let Some(last) = own.path.segments.last()
        {
            self.implemented.insert(last.ident.to_string());
        }
        visit::visit_item_impl(self, block);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_for_tests(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|it| it.ident.to_string());
        self.mentioned.insert(segments.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }
}
