//! The graph and its independent set.

use std::io::Read;
use std::ops::Range;

use jcuhash::extension::{Array, Lifetime, Selection, Work, check_output, span_of};
use jcuhash::{Column, Device, Input, Output, Result};

use crate::adjacency::Adjacency;
use crate::read::{EdgeFile, GraphFormat, read_edges};
use crate::status::{Encoding, OUT};
use crate::vertices::{Listing, Vertices};
use crate::{cpu, cuda};

/// An undirected graph on a device, without loops or repeated edges. It does not change, and every call waits.
pub struct Graph {
    device: Device,
    adjacency: Adjacency,
    /// All ids, if a file's header declares some that no edge names.
    declared: Option<Range<i64>>,
    names: Option<Vec<String>>,
}

/// Whether each vertex that an edge names is in the set.
pub struct Statuses {
    bytes: Array,
    encoding: Encoding,
}

impl Graph {
    /// The graph of up to 2^31 - 1 edges, given in one direction or both, between as many vertices with any ids. Loops
    /// and repeats are dropped, and their vertices stay.
    pub fn from_edges<'a>(
        device: &Device,
        from: impl Into<Input<'a, i64>>,
        to: impl Into<Input<'a, i64>>,
    ) -> Result<Graph> {
        let (from, to) = (from.into(), to.into());
        let work = Work::new(device, &[from, to])?;
        let adjacency = Adjacency::from_edges(&work, from, to)?.on_stream_of(device);
        Ok(Graph { device: device.clone(), adjacency, declared: None, names: None })
    }

    /// Reads a file in any [`GraphFormat`] to its end, also under gzip. Its content and the ending of `file_name` tell
    /// which. Errors name `file_name`.
    pub fn read(device: &Device, file_name: &str, from: impl Read) -> Result<Graph> {
        Graph::from_file(device, read_edges(file_name, from, None)?)
    }

    /// As [`Graph::read`], without guessing.
    pub fn read_as(device: &Device, file_name: &str, from: impl Read, format: &GraphFormat) -> Result<Graph> {
        Graph::from_file(device, read_edges(file_name, from, Some(format))?)
    }

    /// The graph of what [`read_edges`] has read.
    #[doc(hidden)]
    pub fn from_file(device: &Device, file: EdgeFile) -> Result<Graph> {
        let graph = Graph::from_edges(device, &file.from, &file.to)?;
        let declared = file.declared.filter(|ids| ids.end.abs_diff(ids.start) > graph.vertex_count());
        Ok(Graph { declared, names: file.names, ..graph })
    }

    /// Each vertex's name, if the graph comes from an edge list whose ids are not all numbers. The vertices then count
    /// from 0, in the byte order of their names.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The number of vertices, those without an edge included.
    pub fn vertex_count(&self) -> u64 {
        self.vertices().len()
    }

    /// The number of edges, each counted once.
    pub fn edge_count(&self) -> u64 {
        self.adjacency.edge_count()
    }

    /// All vertices.
    pub fn vertices(&self) -> Vertices<'_> {
        let all = |ids| Listing::AllBut(ids, Vec::new());
        Vertices(self.declared.clone().map_or(Listing::Borrowed(&self.adjacency.ids), all))
    }

    /// Writes each edge once, from its lower id, in ascending order.
    pub fn edges<'a>(&self, from: impl Into<Output<'a, i64>>, to: impl Into<Output<'a, i64>>) -> Result<()> {
        let (mut from, mut to) = (from.into(), to.into());
        let mut from = check_output(&mut from, "from", self.edge_count())?;
        let mut to = check_output(&mut to, "to", self.edge_count())?;
        self.adjacency.write_edges(&mut from, &mut to)
    }

    /// Vertices of which no two share an edge, and to which no other could be added. The set depends on the graph
    /// alone, and is the same on every device.
    pub fn maximal_independent_set(&self) -> Result<Vertices<'_>> {
        self.members(self.decide(Encoding::default())?)
    }

    /// The first half of [`Graph::maximal_independent_set`], for tests and benchmarks.
    #[doc(hidden)]
    pub fn decide(&self, encoding: Encoding) -> Result<Statuses> {
        let work = Work::new::<i64>(&self.device, &[])?;
        let bytes = work.array(self.adjacency.ids.len(), 1, Lifetime::Scratch)?;
        if bytes.span().len() > 0 {
            let decide = if self.device.is_gpu() { cuda::decide } else { cpu::decide };
            // SAFETY: the graph has a vertex, and all lies on its device.
            unsafe { decide(&work, &self.adjacency, encoding, bytes.span()) }?;
        }
        Ok(Statuses { bytes, encoding })
    }

    /// The second half, for statuses of this graph.
    #[doc(hidden)]
    pub fn members(&self, statuses: Statuses) -> Result<Vertices<'_>> {
        let (work, ids) = (Work::new::<i64>(&self.device, &[])?, span_of(&self.adjacency.ids));
        assert_eq!(statuses.bytes.span().len(), ids.len(), "the statuses are this graph's");
        if ids.len() == 0 {
            return Ok(self.vertices());
        }
        let with_status = |status: u8| -> Result<Column<i64>> {
            work.column(work.selected(ids, statuses.bytes.span(), Selection::Equal(status.into()))?)
        };
        Ok(Vertices(match &self.declared {
            Some(all) => Listing::AllBut(all.clone(), with_status(OUT)?.to_vec()?),
            None => Listing::Owned(with_status(statuses.encoding.inside())?),
        }))
    }
}
