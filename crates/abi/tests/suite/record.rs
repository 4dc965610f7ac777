//! Reads one record in the format that `../README.md` describes.

use std::ffi::CString;

use copresent_abi::gcc::{Columns, Model};
use copresent_abi::llvm::{Dialect, Item, Listed, Offsets, Type};
use copresent_abi::{ConstructKind, SourceName};
use copresent_table::Range;

use crate::properties::process::Process;

/// Each object gets this much of the address space, and memory at the start of it.
const OBJECT_SPACING: usize = 1 << 28;
const OBJECT_BYTES: usize = 4096;

#[derive(Default)]
pub struct Record {
    /// The words of the first line.
    pub title: Vec<String>,
    pub process: Process,
    /// The kind, address and size of each of GCC's items.
    pub gcc: Vec<(u16, usize, usize)>,
    pub llvm: Listed,
    /// A descriptor's address, or the size of an image's entries.
    pub operand: usize,
    objects: Vec<String>,
    names: Vec<CString>,
}

impl Record {
    pub fn parse(text: &str) -> Self {
        let mut lines = text
            .lines()
            .map(|line| Vec::from_iter(line.split_whitespace()));
        let mut record = Self {
            title: lines.next().unwrap().into_iter().map(Into::into).collect(),
            ..Self::default()
        };
        if record.title[0] == "ifx" {
            record.llvm.dialect = Dialect::Intel;
        }
        let mut parts = Vec::new();
        for line in lines {
            if line.first() != Some(&"part") && !parts.is_empty() {
                record.llvm.expand_last(std::mem::take(&mut parts));
            }
            match line[..] {
                ["item", kind, address, size] => {
                    let [kind, address, size] = [kind, address, size].map(|it| record.value(it));
                    record.gcc.push((kind as u16, address, size));
                }
                ["item", ..] => {
                    let item = record.llvm_item(&line[1..]);
                    record.llvm.items.push(item);
                }
                ["part", ..] => parts.push(record.llvm_item(&line[1..])),
                ["word", address, value] => {
                    let (address, value) = (record.value(address), record.value(value));
                    record.process.write(address, &[value]);
                }
                ["mapped", address, bytes] => {
                    let range = Range::new(record.value(address), record.value(bytes));
                    record.process.mapped.push(range.unwrap());
                }
                ["at" | "bytes", operand] => record.operand = record.value(operand),
                _ => panic!("{line:?} is no line of a record"),
            }
        }
        if !parts.is_empty() {
            record.llvm.expand_last(parts);
        }
        record
    }

    pub fn model(&self) -> Model {
        match &*self.title[0] {
            "openacc" => Model::OpenAcc,
            _ => Model::OpenMp,
        }
    }

    /// What the runtime takes a strided section's offsets for.
    pub fn offsets(&self) -> Offsets {
        match self.title.last().is_some_and(|word| word == "bytes") {
            true => Offsets::Bytes,
            false => Offsets::Elements,
        }
    }

    pub fn construct(&self) -> ConstructKind {
        match &*self.title[1] {
            "kernel" => ConstructKind::Kernel,
            "enter" => ConstructKind::Enter,
            "exit" => ConstructKind::Exit,
            "update" => ConstructKind::Update,
            other => panic!("{other} is no construct"),
        }
    }

    pub fn with_columns<R>(&self, read: impl FnOnce(Columns) -> R) -> R {
        let (kinds, addresses, sizes): (Vec<_>, Vec<_>, Vec<_>) =
            self.gcc.iter().copied().collect();
        read(Columns {
            addresses: &addresses,
            sizes: &sizes,
            kinds: &kinds,
        })
    }

    fn llvm_item(&mut self, fields: &[&str]) -> Item {
        let [kind, base, begin, size] = [0, 1, 2, 3].map(|i| self.value(fields[i]));
        let name = (fields.len() > 4).then(|| CString::new(fields[4..].join(" ")).unwrap());
        let address = name.as_ref().map_or(0, |name| name.as_ptr() as usize);
        self.names.extend(name);
        Item {
            base,
            begin,
            size,
            kind: Type::from_bits_retain(kind as u64),
            // SAFETY: the record keeps the text for as long as the item.
            name: unsafe { SourceName::new(address) },
        }
    }

    /// A number, or the address that `OBJECT+OFFSET` stands for.
    pub fn value(&mut self, text: &str) -> usize {
        if let Some(digits) = text.strip_prefix("0x") {
            return usize::from_str_radix(digits, 16).unwrap();
        } else if let Ok(number) = text.parse::<isize>() {
            return number as usize;
        }
        let (object, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
        let known = self.objects.iter().position(|known| known == object);
        let start = (known.unwrap_or(self.objects.len()) + 1) * OBJECT_SPACING;
        if known.is_none() {
            self.objects.push(object.into());
            self.process.allocate(start, OBJECT_BYTES);
        }
        match offset {
            "" => start,
            _ => start.wrapping_add_signed(offset.parse().unwrap()),
        }
    }

    /// The opposite of `value`.
    pub fn place(&self, address: usize) -> String {
        let number = address.wrapping_add(OBJECT_SPACING / 2) / OBJECT_SPACING;
        let offset = address.wrapping_sub(number * OBJECT_SPACING) as isize;
        match self.objects.get(number.wrapping_sub(1)) {
            Some(object) if offset == 0 => object.clone(),
            Some(object) => format!("{object}{offset:+}"),
            None => format!("{address:#x}"),
        }
    }

    pub fn extent(&self, range: Range) -> String {
        format!("{}:{}", self.place(range.start()), range.len())
    }
}
