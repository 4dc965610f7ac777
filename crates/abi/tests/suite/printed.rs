//! Decodes a record, and prints the result as short lines that a test compares.

use std::error::Error;

use copresent_abi::fortran::Array;
use copresent_abi::llvm::{Image, Outcome, Type};
use copresent_abi::{Absent, Clause, ConstructKind, MapList, SourceName, gcc, llvm};
use copresent_table::section::Shape;

use crate::record::Record;

type Lines = Result<Vec<String>, Box<dyn Error>>;

#[track_caller]
pub fn assert_decodes(record: &str, expected: &[&str]) {
    assert_eq!(decoded(record), expected);
}

pub fn decoded(text: &str) -> Vec<String> {
    let mut record = Record::parse(text);
    let lines = match (&*record.title[0], &*record.title[1]) {
        ("openacc" | "openmp", _) => gcc_list(&record),
        ("llvm", "image") => llvm_image(&mut record),
        ("llvm" | "ifx", _) => llvm_list(&mut record),
        ("fortran", "array") => array(&record),
        title => panic!("{title:?} is no record's title"),
    };
    lines.unwrap_or_else(|cause| {
        let message = cause.to_string();
        vec![format!("refused: {}", message.lines().next().unwrap())]
    })
}

fn gcc_list(record: &Record) -> Lines {
    let (model, construct) = (record.model(), record.construct());
    let mut decoded = gcc::Decoded::default();
    record.with_columns(|it| gcc::decode(it, model, construct, &record.process, &mut decoded))?;
    Ok(list(record, &decoded.list))
}

fn llvm_list(record: &mut Record) -> Lines {
    if record.construct() == ConstructKind::Exit {
        record.llvm.restore_bases();
    }
    let decoded = llvm::decode(&record.llvm, record.construct(), &record.process)?;
    let mut lines = list(record, &decoded.list);
    for (item, outcome) in record.llvm.items.iter().zip(decoded.outcomes) {
        if let Outcome::Descriptor { data } = outcome {
            let target = record.place(record.llvm.items[data].begin);
            let descriptor = record.extent(item.range().unwrap());
            lines.push(format!("private {descriptor} -> {target}"));
        }
        if item.is(Type::STRIDED) {
            let block = llvm::strided_block(item, record.offsets(), &record.process)?;
            lines.push(block.map_or("empty".into(), |(start, it)| shape(record, start, &it)));
        }
    }
    Ok(lines)
}

fn llvm_image(record: &mut Record) -> Lines {
    let (table, entries) = (record.value("table"), record.value("entries"));
    (record.process).write(table, &[0, 0, entries, entries + record.operand]);
    let image = Image::read(table, &record.process)?;
    let variables = image.variables.iter().map(|variable| {
        let name = record.place(variable.name);
        format!("variable {} name at {name}", record.extent(variable.host))
    });
    let requirements = image.shares_memory.then(|| "shares memory".into());
    Ok(variables.chain(requirements).collect())
}

fn array(record: &Record) -> Lines {
    let Some(array) = Array::read(record.operand, &record.process)? else {
        return Ok(vec!["empty".into()]);
    };
    let suffix = array.contiguous().map_or(" not contiguous", |_| "");
    Ok(vec![shape(record, array.start, &array.shape) + suffix])
}

fn shape(record: &Record, start: usize, shape: &Shape) -> String {
    let mut line = format!("block {}:{}", record.place(start), shape.row_bytes());
    for axis in shape.axes() {
        line += &format!(" x{} every {}", axis.count, axis.source_stride);
    }
    line
}

fn list(record: &Record, list: &MapList) -> Vec<String> {
    let clauses = list.clauses.iter().map(|it| clause(record, it));
    let links = list.links.iter().map(|link| {
        let (slot, anchor) = (record.place(link.slot.start()), record.place(link.anchor));
        let descriptor = link
            .descriptor
            .map(|it| format!(" in {}", record.extent(it)));
        let flags = words(link.flags.iter_names());
        format!(
            "link {slot} -> {anchor}{}{flags}",
            descriptor.unwrap_or_default()
        )
    });
    let addresses = list.device_addresses.iter();
    let addresses = addresses.map(|&address| format!("device {}", record.place(address)));
    clauses.chain(links).chain(addresses).collect()
}

fn clause(record: &Record, clause: &Clause) -> String {
    let role = format!("{:?}", clause.role).to_lowercase();
    let (extent, flags) = (
        record.extent(clause.range),
        words(clause.flags.iter_names()),
    );
    let mut line = format!("{role} {extent}{flags}");
    line += match clause.if_absent {
        Absent::Create => "",
        Absent::Fail => " or fail",
        Absent::Skip => " or skip",
    };
    if clause.base != clause.range.start() {
        line += &format!(", base {}", record.place(clause.base));
    }
    if let Some(name) = clause.name.and_then(SourceName::parse) {
        line += &format!(", named {name}");
    }
    line
}

fn words<T>(flags: impl Iterator<Item = (&'static str, T)>) -> String {
    flags
        .map(|(name, _)| format!(" {}", name.to_lowercase()))
        .collect()
}
