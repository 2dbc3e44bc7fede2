//! The layouts that a compiled kernel declares.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use crate::field::{Field, Scalar, join};

/// What the host can hand to a kernel.
pub struct Interface {
    pub push_constants: Vec<Field>,
    /// The arrays of structs that buffer references lead to from there, by the struct's name.
    pub tables: BTreeMap<String, Table>,
}

/// The host's tables that kernels reach by casting a plain address, which no type leads to.
const BEHIND_ADDRESSES: [&str; 1] = ["EarlierPairs"];

pub struct Table {
    pub stride: u32,
    pub fields: Vec<Field>,
}

impl Interface {
    /// Compiles `source` as the build script does, but without `-O`, which strips the names.
    pub fn of(source: &Path) -> Self {
        let compiler = std::env::var_os("GLSLC").unwrap_or_else(|| "glslc".into());
        let output = Command::new(compiler)
            .args(["--target-env=vulkan1.2", "-Isrc", "-o", "-"])
            .arg(source)
            .output()
            .expect("glslc runs");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let module = rspirv::dr::load_bytes(output.stdout).unwrap();

        let mut reflector = Reflector {
            module: &module,
            tables: BTreeMap::new(),
        };
        let mut push_constants = Vec::new();
        for global in &module.types_global_values {
            if global.class.opcode == Op::Variable
                && global.operands[0] == Operand::StorageClass(StorageClass::PushConstant)
            {
                let pointer = reflector.definition(global.result_type.unwrap());
                reflector.append(
                    pointer.operands[1].unwrap_id_ref(),
                    "",
                    0,
                    &mut push_constants,
                );
            }
        }
        for name in &module.debug_names {
            if let [Operand::IdRef(block), Operand::LiteralString(text)] = &name.operands[..]
                && BEHIND_ADDRESSES.contains(&text.as_str())
            {
                reflector.follow(*block);
            }
        }
        Self {
            push_constants,
            tables: reflector.tables,
        }
    }
}

struct Reflector<'a> {
    module: &'a Module,
    tables: BTreeMap<String, Table>,
}

impl<'a> Reflector<'a> {
    fn append(&mut self, id: Word, path: &str, offset: u32, fields: &mut Vec<Field>) {
        let ty = self.definition(id);
        let inner = |position: usize| ty.operands[position].unwrap_id_ref();
        let number = |position: usize| ty.operands[position].unwrap_literal_bit32();
        let mut push = |scalar| {
            fields.push(Field {
                path: path.into(),
                offset,
                scalar,
            })
        };
        match ty.class.opcode {
            Op::TypeInt if number(0) == 64 && number(1) == 0 => push(Scalar::U64),
            Op::TypeInt if number(0) == 32 && number(1) == 0 => push(Scalar::U32),
            Op::TypeInt if number(0) == 32 => push(Scalar::I32),
            Op::TypeFloat if number(0) == 32 => push(Scalar::F32),
            Op::TypePointer => {
                push(Scalar::U64);
                self.follow(inner(1));
            }
            Op::TypeVector => {
                let stride =
                    self.definition(inner(0)).operands[0].unwrap_literal_bit32() / u8::BITS;
                for index in 0..number(1) {
                    self.append(
                        inner(0),
                        &join(path, index),
                        offset + index * stride,
                        fields,
                    );
                }
            }
            Op::TypeArray => {
                let length = self.definition(inner(1)).operands[0].unwrap_literal_bit32();
                for index in 0..length {
                    self.append(
                        inner(0),
                        &join(path, index),
                        offset + index * self.stride(id),
                        fields,
                    );
                }
            }
            Op::TypeStruct => {
                for index in 0..ty.operands.len() {
                    let member = [Operand::IdRef(id), Operand::LiteralBit32(index as u32)];
                    let name = self.note(Op::MemberName, &member).unwrap_literal_string();
                    let key = [&member[..], &[Operand::Decoration(Decoration::Offset)]].concat();
                    let start = self.note(Op::MemberDecorate, &key).unwrap_literal_bit32();
                    self.append(inner(index), &join(path, name), offset + start, fields);
                }
            }
            _ => panic!("{path} has a type that the host never passes: {ty:?}"),
        }
    }

    /// Records the block behind a buffer reference, unless it is an array of plain numbers.
    fn follow(&mut self, block: Word) {
        let name = self.name(block);
        let [member] = &self.definition(block).operands[..] else {
            panic!("{name} must hold one array");
        };
        let array = self.definition(member.unwrap_id_ref());
        assert_eq!(
            array.class.opcode,
            Op::TypeRuntimeArray,
            "{name} must hold one array"
        );
        let element = array.operands[0].unwrap_id_ref();
        if self.definition(element).class.opcode == Op::TypeStruct {
            let mut fields = Vec::new();
            self.append(element, "", 0, &mut fields);
            let stride = self.stride(member.unwrap_id_ref());
            self.tables
                .insert(self.name(element).into(), Table { stride, fields });
        }
    }

    fn definition(&self, id: Word) -> &'a Instruction {
        let mut globals = self.module.types_global_values.iter();
        globals.find(|global| global.result_id == Some(id)).unwrap()
    }

    fn name(&self, id: Word) -> &'a str {
        self.note(Op::Name, &[Operand::IdRef(id)])
            .unwrap_literal_string()
    }

    fn stride(&self, array: Word) -> u32 {
        let key = [
            Operand::IdRef(array),
            Operand::Decoration(Decoration::ArrayStride),
        ];
        self.note(Op::Decorate, &key).unwrap_literal_bit32()
    }

    /// The operand that follows `key` in a name or a decoration.
    fn note(&self, opcode: Op, key: &[Operand]) -> &'a Operand {
        let mut notes = self
            .module
            .debug_names
            .iter()
            .chain(&self.module.annotations);
        let note = notes.find(|note| note.class.opcode == opcode && note.operands.starts_with(key));
        &note
            .unwrap_or_else(|| panic!("no {opcode:?} for {key:?}"))
            .operands[key.len()]
    }
}
