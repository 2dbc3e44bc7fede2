//! The layouts of `repr(C)` structs, read from their source, since most are private.
//!
//! Each must derive `Pod`, by which the compiler proves that every field starts where the one before it ends.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use syn::visit::Visit;
use syn::{BinOp, Expr, ExprLit, ItemConst, ItemStruct, Lit, Meta, Type};

use crate::field::{Field, Scalar, end, join};

struct Definition<Item> {
    /// The path under `src/`. A metric's folder has the same name in both crates.
    file: PathBuf,
    name: String,
    item: Item,
}

#[derive(Default)]
pub struct Sources {
    structs: Vec<Definition<ItemStruct>>,
    constants: Vec<Definition<ItemConst>>,
}

impl Sources {
    pub fn add(&mut self, file: &Path, code: &str) {
        let syntax =
            syn::parse_file(code).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        Collector {
            sources: self,
            file,
        }
        .visit_file(&syntax);
    }
}

struct Collector<'a> {
    sources: &'a mut Sources,
    file: &'a Path,
}

impl Visit<'_> for Collector<'_> {
    fn visit_item_struct(&mut self, item: &ItemStruct) {
        if has_attribute(item, "repr", "C") {
            self.sources.structs.push(Definition {
                file: self.file.into(),
                name: item.ident.to_string(),
                item: item.clone(),
            });
        }
    }

    fn visit_item_const(&mut self, item: &ItemConst) {
        self.sources.constants.push(Definition {
            file: self.file.into(),
            name: item.ident.to_string(),
            item: item.clone(),
        });
    }
}

fn has_attribute(item: &ItemStruct, name: &str, argument: &str) -> bool {
    item.attrs.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident(name) => list
            .tokens
            .clone()
            .into_iter()
            .any(|token| token.to_string() == argument),
        _ => false,
    })
}

/// Finds what `name` means in `file`: the one definition in that file, or else in its folder, or else anywhere.
fn resolve<'a, Item>(
    definitions: &'a [Definition<Item>],
    name: &str,
    file: &Path,
) -> &'a Definition<Item> {
    for scope in [file, file.parent().unwrap(), Path::new("")] {
        let mut found = definitions
            .iter()
            .filter(|definition| definition.name == name && definition.file.starts_with(scope));
        if let Some(first) = found.next() {
            assert!(
                found.next().is_none(),
                "{name} is ambiguous in {}",
                file.display()
            );
            return first;
        }
    }
    panic!(
        "{}: {name} is no `repr(C)` struct, constant or scalar that kernels read",
        file.display()
    );
}

/// Lays types out, and remembers which structs it has been through.
pub struct Layouts<'a> {
    sources: &'a Sources,
    unused: BTreeSet<(&'a Path, &'a str)>,
}

impl<'a> Layouts<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let unused = sources
            .structs
            .iter()
            .map(|found| (&*found.file, &*found.name))
            .collect();
        Self { sources, unused }
    }

    /// Each struct that no layout has included, with its file.
    pub fn unused(self) -> impl Iterator<Item = (&'a Path, &'a str)> {
        self.unused.into_iter()
    }

    /// Puts `parts` end to end. Each is a `name: Type`, or a struct whose fields stand for themselves.
    pub fn of(&mut self, file: &str, parts: &[&str]) -> Vec<Field> {
        let mut fields = Vec::new();
        for part in parts {
            let (name, ty) = part.split_once(": ").unwrap_or(("", part));
            self.append(
                &syn::parse_str(ty).unwrap(),
                Path::new(file),
                name,
                &mut fields,
            );
        }
        fields
    }

    fn append(&mut self, ty: &Type, file: &Path, path: &str, fields: &mut Vec<Field>) {
        let name = match ty {
            Type::Array(array) => {
                for index in 0..self.length(&array.len, file) {
                    self.append(&array.elem, file, &join(path, index), fields);
                }
                return;
            }
            Type::Path(named) => named.path.segments.last().unwrap().ident.to_string(),
            _ => panic!("{}: kernels cannot read the type of {path}", file.display()),
        };
        let scalar = match name.as_str() {
            "u32" => Scalar::U32,
            "i32" => Scalar::I32,
            "f32" => Scalar::F32,
            "u64" => Scalar::U64,
            _ => return self.append_struct(&name, file, path, fields),
        };
        fields.push(Field {
            path: path.into(),
            offset: end(fields),
            scalar,
        });
    }

    fn append_struct(&mut self, name: &str, file: &Path, path: &str, fields: &mut Vec<Field>) {
        let found = resolve(&self.sources.structs, name, file);
        assert!(
            has_attribute(&found.item, "derive", "Pod"),
            "{name} must derive Pod"
        );
        self.unused.remove(&(&*found.file, &*found.name));
        for field in &found.item.fields {
            let name = field.ident.as_ref().expect("fields have names");
            self.append(&field.ty, &found.file, &join(path, name), fields);
        }
    }

    fn length(&self, expression: &Expr, file: &Path) -> u32 {
        match expression {
            Expr::Lit(ExprLit {
                lit: Lit::Int(number),
                ..
            }) => number.base10_parse().unwrap(),
            Expr::Path(named) => {
                let name = named.path.segments.last().unwrap().ident.to_string();
                let constant = resolve(&self.sources.constants, &name, file);
                self.length(&constant.item.expr, &constant.file)
            }
            Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_)) => {
                self.length(&sum.left, file) + self.length(&sum.right, file)
            }
            _ => panic!(
                "{}: an array's length must be a sum of numbers and constants",
                file.display()
            ),
        }
    }
}
