//! Parses a graph file that Java feeds in chunks. The parser wants a `Read`, so it runs on a thread of its own.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use jcuhash::{Device, Result};
use jcuhash_graph::{EdgeFile, Graph, GraphFormat, read_edges};

use super::stream::Sink;
use crate::registry::{self, Handle};

/// Java reads this many chunks ahead of the parser.
const QUEUED_CHUNKS: usize = 4;

pub struct GraphFile {
    device: Arc<Device>,
    chunks: SyncSender<Vec<u8>>,
    parser: JoinHandle<Result<EdgeFile>>,
}

impl GraphFile {
    pub fn start(device: Arc<Device>, file_name: String, format: Option<GraphFormat>) -> Result<GraphFile> {
        let (chunks, queued) = mpsc::sync_channel(QUEUED_CHUNKS);
        let parse = move || read_edges(&file_name, Chunks { queued, current: Cursor::default() }, format.as_ref());
        Ok(GraphFile { device, chunks, parser: thread::Builder::new().name("jcuhash-graph".into()).spawn(parse)? })
    }
}

impl Sink for GraphFile {
    fn wanted(&self) -> usize {
        if self.parser.is_finished() { 0 } else { usize::MAX }
    }

    fn feed(&mut self, bytes: Vec<u8>) -> Result<()> {
        // This fails if the parser has met an error, which `finish` reports.
        let _ = self.chunks.send(bytes);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Handle> {
        drop(self.chunks);
        let file = self.parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(registry::insert(Graph::from_file(&self.device, file)?))
    }
}

/// The queued chunks as a file, which ends when the sender is dropped.
struct Chunks {
    queued: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Read for Chunks {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.queued.recv().unwrap_or_default());
        }
        self.current.read(to)
    }
}
