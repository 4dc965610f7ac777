//! A loaded object's dynamic symbols, read where the loader has put them. Asking `dlsym` would need
//! a handle, and opening one runs the object's constructors out of turn.

use std::ffi::{CStr, c_char};

use libc::{Elf64_Rela, Elf64_Sym};
use object::elf;

use crate::LoadedObject;

const DT_NEEDED: usize = 1;
const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SONAME: usize = 14;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_RELACOUNT: usize = 0x6fff_fff9;

const CALL_SLOTS: [u32; 4] = [
    elf::R_X86_64_JUMP_SLOT.0,
    elf::R_X86_64_GLOB_DAT.0,
    elf::R_AARCH64_JUMP_SLOT.0,
    elf::R_AARCH64_GLOB_DAT.0,
];

pub struct Reference<'a> {
    pub name: &'a CStr,
    /// The address of the word that the loader fills.
    pub slot: usize,
    /// Whether that word is one that calls go through, rather than one of the object's variables.
    pub is_call: bool,
    /// Whether only the object's own stub reads it, anew at each call.
    pub is_lazy: bool,
}

impl LoadedObject<'_> {
    fn values(&self, tag: usize) -> impl Iterator<Item = usize> {
        let entries = self.dynamic_section().iter();
        (entries.take_while(|entry| entry[0] != 0))
            .filter_map(move |entry| (entry[0] == tag).then_some(entry[1]))
    }

    /// The loader adds the base in place, unless the section is read-only.
    fn table<T>(&self, tag: usize) -> Option<*const T> {
        let address = self.values(tag).next()?;
        let base = if address < self.base() {
            self.base()
        } else {
            0
        };
        Some((base + address) as *const T)
    }

    fn text_at(strings: *const c_char, offset: usize) -> &'static CStr {
        // SAFETY: offsets come from the object's own tables, and callers shorten the lifetime to
        // that of the visit.
        unsafe { CStr::from_ptr(strings.add(offset)) }
    }

    fn texts(&self, tag: usize) -> impl Iterator<Item = &CStr> {
        let strings = self.table(DT_STRTAB);
        (self.values(tag)).filter_map(move |offset| Some(Self::text_at(strings?, offset)))
    }

    pub fn soname(&self) -> Option<&CStr> {
        self.texts(DT_SONAME).next()
    }

    /// The libraries that it was linked with, in order.
    pub fn needed(&self) -> impl Iterator<Item = &CStr> {
        self.texts(DT_NEEDED)
    }

    /// The symbols that may have a name: a chain of the GNU hash table, or without one all of them.
    fn candidates(&self, name: &CStr) -> Option<std::ops::Range<usize>> {
        let word = |table: *const u32, index: usize| {
            // SAFETY: each index is one that the table's own header and chains lead to.
            unsafe { table.add(index).read() as usize }
        };
        let Some(table) = self.table(DT_GNU_HASH) else {
            return Some(0..word(self.table(DT_HASH)?, 1));
        };
        let [bucket_count, first_hashed, filter_words] = [0, 1, 2].map(|i| word(table, i));
        let buckets = 4 + 2 * filter_words;
        let hash = elf::gnu_hash(name.to_bytes()) as usize;
        let first = word(table, buckets + hash.checked_rem(bucket_count)?);
        let chain = buckets + bucket_count + first.checked_sub(first_hashed.max(1))?;
        let last = (0..).find(|step| word(table, chain + step) & 1 != 0)?;
        Some(first..first + last + 1)
    }

    /// The address of a function that this very object exports.
    pub fn definition(&self, name: &CStr) -> Option<usize> {
        let (symbols, strings) = (self.table::<Elf64_Sym>(DT_SYMTAB)?, self.table(DT_STRTAB)?);
        // SAFETY: the hash table names only symbols that exist.
        let mut candidates = (self.candidates(name)?).map(|index| unsafe { &*symbols.add(index) });
        let symbol = candidates.find(|symbol| {
            symbol.st_shndx != 0 && Self::text_at(strings, symbol.st_name as usize) == name
        })?;
        Some(self.base().wrapping_add(symbol.st_value as usize))
    }

    /// What the loader binds for it. A name may come more than once.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let relocations = |table, size| {
            let count = self.values(size).next()? / size_of::<Elf64_Rela>();
            // SAFETY: the dynamic section gives the table's place and size.
            Some(unsafe { std::slice::from_raw_parts(self.table::<Elf64_Rela>(table)?, count) })
        };
        let nameless = self.values(DT_RELACOUNT).next().unwrap_or(0);
        let data = relocations(DT_RELA, DT_RELASZ).and_then(|all| all.get(nameless..));
        let calls = relocations(DT_JMPREL, DT_PLTRELSZ);
        let (symbols, strings) = (self.table::<Elf64_Sym>(DT_SYMTAB), self.table(DT_STRTAB));
        (calls.into_iter().chain(data).flatten()).filter_map(move |relocation| {
            // SAFETY: a relocation names a symbol that exists, if only the null one.
            let symbol = unsafe { &*symbols?.add((relocation.r_info >> 32) as usize) };
            Some(Reference {
                name: Self::text_at(strings?, symbol.st_name as usize),
                slot: self.base().wrapping_add(relocation.r_offset as usize),
                is_call: CALL_SLOTS.contains(&(relocation.r_info as u32)),
                is_lazy: [elf::R_X86_64_JUMP_SLOT.0, elf::R_AARCH64_JUMP_SLOT.0]
                    .contains(&(relocation.r_info as u32)),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Library, find_in_objects};

    #[test]
    fn the_tables_agree_with_the_loader() {
        let definer = find_in_objects(|object| {
            let address = object.definition(c"getpid")?;
            assert_eq!(object.definition(c"get_pid"), None);
            Some((object.soname()?.to_owned(), address))
        });
        let expected = Library::global().address(c"getpid").unwrap();
        assert_eq!(definer, Some((c"libc.so.6".into(), expected)));

        let program = find_in_objects(|object| {
            let calls = |name| object.references().any(|other| other.name == name);
            let needs_libc = object.needed().any(|name| name == c"libc.so.6");
            Some((needs_libc, calls(c"dl_iterate_phdr"), calls(c"get_pid")))
        });
        assert_eq!(program, Some((true, true, false)));
    }
}
