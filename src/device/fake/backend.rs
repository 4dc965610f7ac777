//! The fake device as the layers above see it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use copresent_table::Range;
use copresent_table::section::StridedCopy;

use super::queues::Step;
use super::{Fake, POISON};
use crate::device::backend::{
    ALIGNMENT, Backend, Description, Direction, HostWork, Stream, Verdict, When,
};
use crate::device::cpu::copy_in_host_memory;
use crate::device::event::Event;
use crate::sys::error::{Result, fail};

impl Fake {
    fn run_at(&self, when: When, work: impl FnOnce() + Send + 'static) {
        match when {
            When::Queued(stream) => self.queues.push(stream, Step::Run(Box::new(work))),
            _ => work(),
        }
    }

    fn take_back(&self, address: usize) -> usize {
        let bytes = self.state.lock().live.remove(&address);
        let bytes = bytes.unwrap_or_else(|| panic!("{address:#x} is not allocated"));
        // SAFETY: the memory is never really freed, so that a late use of it is only wrong.
        unsafe { (address as *mut u8).write_bytes(POISON, bytes) };
        bytes
    }
}

impl Backend for &'static Fake {
    fn describe(&self) -> Result<Description> {
        Ok(Description {
            name: "fake device".into(),
            memory_bytes: self.capacity,
        })
    }

    fn allocate(&self, bytes: usize) -> Result<usize> {
        self.count("allocate")?;
        let mut state = self.state.lock();
        if bytes > self.capacity - state.allocated {
            fail!(NoMemory, "the fake device is full");
        }
        let memory = vec![POISON; bytes + ALIGNMENT].leak();
        let address = (memory.as_mut_ptr() as usize).next_multiple_of(ALIGNMENT);
        state.allocated += bytes;
        state.live.insert(address, bytes);
        Ok(address)
    }

    fn free(&self, memory: Range) -> Result<()> {
        assert_eq!(self.take_back(memory.start()), memory.len());
        self.state.lock().allocated -= memory.len();
        Ok(())
    }

    fn copy(&self, block: &StridedCopy, _: Direction, when: When) -> Result<()> {
        self.count("copy")?;
        let block = block.clone();
        self.run_at(when, move || copy_in_host_memory(&block).unwrap());
        Ok(())
    }

    fn write(&self, destination: usize, bytes: &[u8], when: When) -> Result<()> {
        self.count("write")?;
        let bytes = bytes.to_vec();
        self.run_at(when, move || {
            let block = StridedCopy::contiguous(destination, bytes.as_ptr() as usize, bytes.len());
            copy_in_host_memory(&block).unwrap();
        });
        Ok(())
    }

    fn prefetch(&self, _: Range, _: bool, _: When) -> Result<()> {
        self.count("prefetch")
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<usize> {
        self.allocate(bytes)
    }

    fn free_pinned(&self, host: usize) -> Result<()> {
        let bytes = self.take_back(host);
        self.state.lock().allocated -= bytes;
        Ok(())
    }

    fn pin(&self, _: Range) -> Result<()> {
        self.count("pin")
    }

    fn unpin(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn create_stream(&self) -> Result<Stream> {
        // Real streams of different devices differ too.
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        self.count("create_stream")?;
        Ok(Stream(NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    fn destroy_stream(&self, _: Stream) -> Result<()> {
        Ok(())
    }

    fn check_stream(&self, _: Stream) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        self.count("synchronize")?;
        self.queues.run_until(stream, || false);
        Ok(())
    }

    fn call(&self, stream: Stream, work: HostWork) -> Result<()> {
        self.count("call")?;
        self.queues.push(stream, Step::Run(work));
        Ok(())
    }

    fn record(&self, stream: Stream, verdict: Verdict) -> Result<Arc<Event>> {
        self.count("record")?;
        Ok(self.queues.record(stream, verdict))
    }

    fn wait(&self, stream: Stream, event: &Arc<Event>) -> Result<()> {
        self.count("wait")?;
        self.queues.push(stream, Step::Await(event.clone()));
        Ok(())
    }
}
