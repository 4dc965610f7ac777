//! Where checked code calls us: at an access whose marks stop it, and around some library calls.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering;

use iced_x86::{Instruction, Register};

use super::calls::Call;
use super::code::{Code, Registers, Stop, Why};
use super::judge::{self, Access};
use super::mode::{self, IN_KERNEL, Mode};
use super::pairs::bytes;
use super::shadow::{self, HOST};
use super::waits;
use crate::mapping::tool;
use crate::sys::guard::catching_panics;

/// Of an allocation that may be meant to stay mostly untouched.
const MAX_MARKED_BYTES: usize = 256 << 20;

thread_local! {
    /// A signal handler may interrupt us.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub fn handle(stop: &Stop, registers: &Registers) {
    let mode = match stop.code {
        Code::Image => IN_KERNEL,
        _ => mode::current(),
    };
    let visit = Visit {
        stop,
        registers,
        mode,
        may_look: !IS_INSIDE.replace(true) && !tool::is_left_to_parent(),
    };
    _ = catching_panics(|| {
        match stop.why {
            Why::Access { reads, writes } => visit.instruction(&stop.instruction(), reads, writes),
            Why::Before(call) => visit.before(call),
            Why::After(call) => visit.after(call),
            Why::Entry => {}
        }
        Ok(())
    });
    IS_INSIDE.set(!visit.may_look && !tool::is_left_to_parent());
}

struct Visit<'a> {
    stop: &'a Stop,
    registers: &'a Registers,
    mode: Mode,
    may_look: bool,
}

impl Visit<'_> {
    fn look(&self, range: &Range<usize>, marks: u64, is_write: bool, is_copy: bool) {
        let is_open = self.may_look && !self.stop.is_settled.load(Ordering::Relaxed);
        if is_open && shadow::first_with(range.clone(), marks as u8).is_some() {
            judge::look_into(&Access {
                range: range.clone(),
                is_write,
                is_copy,
                is_in_kernel: self.mode.refused != 0,
                stop: self.stop,
                registers: self.registers,
            });
        }
    }

    fn read(&self, start: usize, bytes: usize, is_copy: bool) {
        if let Some(range) = plausible(start, bytes) {
            self.look(&range, self.mode.read, false, is_copy);
        }
    }

    fn write(&self, start: usize, bytes: usize) {
        if let Some(range) = plausible(start, bytes) {
            self.look(&range, self.mode.refused, true, false);
            shadow::note_write(range);
        }
    }

    fn instruction(&self, instruction: &Instruction, reads: bool, writes: bool) {
        let (registers, size) = (self.registers, instruction.memory_size().size());
        let (source, target, size) = match instruction.is_string_instruction() {
            true => {
                let count = if instruction.has_rep_prefix() {
                    registers.get(Register::RCX)
                } else {
                    1
                };
                let [source, target] = [Register::RSI, Register::RDI].map(|it| registers.get(it));
                (source, target, size.saturating_mul(count))
            }
            false => {
                let address = registers.address_in(instruction).unwrap_or(0);
                (address, address, size)
            }
        };
        if reads {
            self.read(source, size, instruction.is_string_instruction());
        }
        if writes {
            self.write(target, size);
        }
    }

    fn before(&self, call: Call) {
        let [first, second, third] =
            [Register::RDI, Register::RSI, Register::RDX].map(|it| self.registers.get(it));
        match call {
            Call::Copy => {
                self.read(second, third, true);
                self.write(first, third);
            }
            Call::Fill => self.write(first, third),
            // Equal bytes are what a test of separate memories expects.
            Call::Compare
                if third > 0 && bytes(first..first + third) != bytes(second..second + third) =>
            {
                self.read(first, third, true);
                self.read(second, third, true);
            }
            Call::Write => self.read(second, third, true),
            Call::Read => self.write(second, third),
            Call::WriteItems => self.read(first, second.saturating_mul(third), true),
            Call::ReadItems => self.write(first, second.saturating_mul(third)),
            Call::Send if second as i32 > 0 => self.read_first_item(first),
            Call::SendFromFortran if bytes(second..second + 4) != [0; 4] => {
                self.read_first_item(first)
            }
            Call::Wait => self.after(Call::Wait),
            Call::DependentTask if self.is_on_host() => waits::earlier_tasks_awaited(),
            _ => {}
        }
    }

    fn read_first_item(&self, start: usize) {
        let is_marked = |address| shadow::at(address) & self.mode.read as u8 != 0;
        self.read(
            start,
            (start..start + 8).take_while(|&it| is_marked(it)).count(),
            true,
        );
    }

    fn is_on_host(&self) -> bool {
        self.mode.refused == 0 && self.may_look
    }

    fn after(&self, call: Call) {
        let is_on_host = self.is_on_host();
        match (call, self.registers.get(Register::RAX)) {
            (Call::Allocate, start @ 1..) if is_on_host && self.stop.code == Code::Program => {
                // SAFETY: `malloc` has just returned it.
                let bytes = unsafe { libc::malloc_usable_size(start as *mut _) };
                shadow::change(start..start + bytes.min(MAX_MARKED_BYTES), !0, HOST);
            }
            (Call::Wait, _) if is_on_host => waits::tasks_awaited(),
            (Call::Task | Call::DependentTask, _) if is_on_host => waits::let_tasks_run(),
            _ => {}
        }
    }
}

/// A call with any other range is about to fail by itself.
fn plausible(start: usize, bytes: usize) -> Option<Range<usize>> {
    let end = start.checked_add(bytes).filter(|&end| end < 1 << 47)?;
    (start >= 4096 && (1..1 << 36).contains(&bytes)).then_some(start..end)
}
