//! A plain function as a kernel: it is called once for each thread of the shape, in turn.

use super::observer::tell_of_kernel;
use crate::device::HostWork;
use crate::device::code::{Class, MAX_PARAMETERS, Parameter};
use crate::device::schedule::Shape;
use crate::sys::error::{Result, fail};

/// Both calling conventions fill the two kinds of register apart, and then words of the stack.
const INTEGER_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
const REAL_REGISTERS: usize = 8;
const WORDS: usize = MAX_PARAMETERS + 1;

#[derive(Clone, Copy)]
pub struct Function(pub usize);

/// Makes a call with these elements of `words`, after the registers for real numbers.
macro_rules! call {
    ($address:expr, $reals:expr, $words:expr, $($i:literal)*) => {{
        type Call = unsafe extern "C" fn(f64, f64, f64, f64, f64, f64, f64, f64 $(, call!(@type $i))*);
        let [a, b, c, d, e, f, g, h] = $reals;
        std::mem::transmute::<usize, Call>($address)(a, b, c, d, e, f, g, h $(, $words[$i])*)
    }};
    (@type $i:literal) => { u64 };
}

impl Function {
    pub fn check(parameters: &[Parameter]) -> Result<()> {
        if let Some(i) = parameters.iter().position(|it| it.class == Class::Struct) {
            fail!(
                Invalid,
                "argument {} is a struct, which the CPU device cannot pass by value\n  try: map it, and pass it as an array",
                i + 1
            );
        }
        Ok(())
    }

    pub fn work(self, shape: Shape, parameters: &[Parameter]) -> HostWork {
        let (mut reals, mut words) = ([0.0; REAL_REGISTERS], [0; WORDS]);
        let (mut next_real, mut integers, mut on_stack) =
            (0, 0..INTEGER_REGISTERS, INTEGER_REGISTERS..);
        let mut next_word = |is_integer: bool| {
            let register = is_integer.then(|| integers.next()).flatten();
            register
                .or_else(|| on_stack.next())
                .expect("the stack has no end")
        };
        for &Parameter { class, word, .. } in parameters {
            if class == Class::Real && next_real < REAL_REGISTERS {
                reals[next_real] = f64::from_bits(word);
                next_real += 1;
            } else {
                words[next_word(class != Class::Real)] = word;
            }
        }
        let nest = next_word(true);
        Box::new(move || {
            tell_of_kernel(true);
            shape.for_each_thread(|own| {
                words[nest] = std::ptr::from_ref(own) as u64;
                // SAFETY: the program vouches that the function takes these parameters, or the first
                // of them. Each is where the convention puts it, and the caller removes the rest.
                unsafe {
                    call!(self.0, reals, words,
                        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28
                        29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53
                        54 55 56 57 58 59 60 61 62 63 64)
                };
            });
            tell_of_kernel(false);
        })
    }
}
