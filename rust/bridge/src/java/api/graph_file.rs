//! A graph file whose bytes Java brings. The parser pulls its input, so it runs on a thread of its own.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use jcuhash::{Device, Result};
use jcuhash_graph::{EdgeFile, Graph, read_edges};

use super::stream::Sink;
use crate::registry::{self, Handle};

/// Java reads this many pieces ahead of the parser.
const QUEUED_PIECES: usize = 4;

pub struct GraphFile {
    device: Arc<Device>,
    pieces: SyncSender<Vec<u8>>,
    parser: JoinHandle<Result<EdgeFile>>,
}

impl GraphFile {
    pub fn start(device: Arc<Device>, file_name: String) -> Result<GraphFile> {
        let (pieces, queued) = mpsc::sync_channel(QUEUED_PIECES);
        let parse = move || read_edges(&file_name, Pieces { queued, current: Cursor::default() });
        Ok(GraphFile { device, pieces, parser: thread::Builder::new().name("jcuhash-graph".into()).spawn(parse)? })
    }
}

impl Sink for GraphFile {
    fn wanted(&self) -> usize {
        if self.parser.is_finished() { 0 } else { usize::MAX }
    }

    fn feed(&mut self, bytes: Vec<u8>) -> Result<()> {
        // This fails if the parser has met an error, which `finish` reports.
        let _ = self.pieces.send(bytes);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Handle> {
        drop(self.pieces);
        let file = self.parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(registry::insert(Graph::from_file(&self.device, file)?))
    }
}

/// The file ends when the sender is dropped.
struct Pieces {
    queued: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Read for Pieces {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.queued.recv().unwrap_or_default());
        }
        self.current.read(to)
    }
}
