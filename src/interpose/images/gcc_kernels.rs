//! The PTX of GCC's kernels, read when they are first launched.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

use copresent_abi::gcc::{KernelCode, NvptxImage};
use parking_lot::Mutex;

use crate::sys::host;

enum Code {
    Text(String),
    Read(Arc<KernelCode>),
}

struct Image {
    table: usize,
    lists: NvptxImage,
    /// By name.
    kernels: Option<HashMap<String, Code>>,
}

static IMAGES: Mutex<Vec<Image>> = Mutex::new(Vec::new());

pub(super) fn add(table: usize, lists: NvptxImage) {
    IMAGES.lock().push(Image {
        table,
        lists,
        kernels: None,
    });
}

pub(super) fn remove(table: usize) {
    IMAGES.lock().retain(|image| image.table != table);
}

impl Image {
    fn code(&mut self, kernel: usize) -> Option<Arc<KernelCode>> {
        let &(_, name) = self.lists.kernels.iter().find(|it| it.0 == kernel)?;
        // SAFETY: GCC's names end with a NUL, and a registered image is loaded.
        let name = unsafe { CStr::from_ptr(name as *const c_char) };
        let kernels = self.kernels.get_or_insert_with(|| {
            let mut kernels = HashMap::new();
            for &file in &self.lists.files {
                let text = host::with_bytes(file, |it| String::from_utf8_lossy(it).into_owned());
                let bodies = KernelCode::bodies(&text);
                kernels.extend(bodies.map(|(name, body)| (name.into(), Code::Text(body.into()))));
            }
            kernels
        });
        let code = kernels.get_mut(name.to_str().ok()?)?;
        let read = match code {
            Code::Text(body) => Arc::new(KernelCode::read(body)),
            Code::Read(read) => read.clone(),
        };
        *code = Code::Read(read.clone());
        Some(read)
    }
}

/// By the kernel's host address.
pub fn gcc_kernel_code(kernel: usize) -> Option<Arc<KernelCode>> {
    IMAGES
        .lock()
        .iter_mut()
        .find_map(|image| image.code(kernel))
}
