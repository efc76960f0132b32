//! The passes over fields of any type (`kernels/keys`, `field.cuh` and `text.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, CodeArguments, ConvertArguments, HalvesArguments, KEY_ITEMS, KEY_THREADS, Kernel, NormalizeArguments, Report,
    TEXT_THREADS, TextArguments, VERIFIED_FIELDS, VerifyArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::Span;
use crate::table::backend::{Fields, Memory, Mismatch, Tally};
use crate::table::field::{Coding, FieldSpans, Reading};

/// Verifying takes few blocks, which loop, since often they all find at once that there is nothing to do.
const VERIFYING_WAVES: u64 = 3;

fn key_blocks(rows: u64) -> u64 {
    rows.div_ceil((KEY_THREADS * KEY_ITEMS).into())
}

impl CodeArguments {
    fn new(keys: &[FieldSpans], coding: Coding, codes: Span) -> CodeArguments {
        let Coding { seeds: [first_seed, second_seed, third_seed], tag, packed_bits, fingerprint_mask, .. } = coding;
        CodeArguments {
            codes: codes.into(),
            rows: codes.len(),
            first_seed,
            second_seed,
            third_seed,
            tag,
            fingerprint_mask,
            packed_bits,
            count: keys.len() as u32,
            fields: keys.into(),
            ..CodeArguments::default()
        }
    }
}

impl TextArguments {
    fn new(field: FieldSpans, tile_sizes: Span) -> TextArguments {
        TextArguments {
            records: field.into(),
            rows: field.len(),
            tile_sizes: tile_sizes.into(),
            ..TextArguments::default()
        }
    }
}

impl Queue {
    fn measure(&self, kernel: Kernel<TextArguments>, field: FieldSpans) -> Result<Tally> {
        let tiles = field.len().div_ceil(TEXT_THREADS.into());
        self.tally(tiles, |sizes| self.launch(kernel, (), Grid::Blocks(tiles), &TextArguments::new(field, sizes)))
    }

    fn launch_coder(&self, keys: &[FieldSpans], arguments: &CodeArguments) -> Result<()> {
        let is_narrow = keys.iter().map(|field| field.elements.width()).sum::<u32>() <= 8;
        let kernel = if is_narrow { kernels::CODE_NARROW_KEYS } else { kernels::CODE_KEYS };
        self.launch(kernel, (), Grid::Blocks(key_blocks(arguments.rows)), arguments)
    }
}

impl Fields for Queue {
    fn code_keys(&self, keys: &[FieldSpans], coding: Coding, codes: Span, hashed: Span) -> Result<()> {
        self.fill(hashed.skip(hashed.len() - 1), 0)?;
        let arguments = CodeArguments { hashed: hashed.into(), ..CodeArguments::new(keys, coding, codes) };
        self.launch_coder(keys, &arguments)
    }

    fn refine_codes(&self, keys: &[FieldSpans], coding: Coding, flags: Span, codes: Span) -> Result<()> {
        let arguments = CodeArguments { refined: flags.into(), ..CodeArguments::new(keys, coding, codes) };
        self.launch_coder(keys, &arguments)
    }

    fn verify_keys(&self, keys: [&[FieldSpans]; 2], hashed: Span, ids: Span, mismatch: Mismatch) -> Result<u64> {
        let counters = (mismatch == Mismatch::Count).then(|| self.status()).transpose()?;
        let blocks = key_blocks(ids.len()).min(VERIFYING_WAVES * self.resident_threads() / u64::from(KEY_THREADS));
        let [rows, stored] = keys.map(|fields| fields.chunks(VERIFIED_FIELDS as usize));
        for (fields, stored) in rows.zip(stored) {
            let arguments = VerifyArguments {
                hashed: hashed.into(),
                ids: ids.into(),
                report: counters.as_ref().map_or(Report::default(), |counters| counters.counting()),
                rows: ids.len(),
                mark: mismatch as u32,
                count: fields.len() as u32,
                fields: fields.into(),
                stored: stored.into(),
            };
            self.launch(kernels::VERIFY_KEYS, (), Grid::Blocks(blocks), &arguments)?;
        }
        counters.map_or(Ok(0), |counters| Ok(counters.read()?.keys.into()))
    }

    fn normalize(&self, field: FieldSpans) -> Result<()> {
        let arguments = NormalizeArguments { field: field.into(), rows: field.len() };
        self.launch(kernels::NORMALIZE, (), Grid::Threads(field.len()), &arguments)
    }

    fn convert_integers(&self, field: (FieldSpans, Reading), out: (FieldSpans, Reading)) -> Result<()> {
        let arguments = ConvertArguments {
            from: field.0.into(),
            to: out.0.into(),
            nulls: out.0.nulls.into(),
            rows: out.0.len(),
            from_reading: field.1.into(),
            to_reading: out.1.into(),
        };
        self.launch(kernels::CONVERT_INTEGERS, (), Grid::Threads(arguments.rows), &arguments)
    }

    fn restore_halved(&self, halves: Span, records: Span) -> Result<()> {
        let arguments = HalvesArguments { halves: halves.into(), records: records.into(), rows: records.len() };
        self.launch(kernels::RESTORE_HALVED, (), Grid::Threads(records.len()), &arguments)
    }

    fn measure_text(&self, records: Span) -> Result<Tally> {
        self.measure(kernels::MEASURE_TEXT, records.into())
    }

    fn copy_text(&self, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()> {
        let arguments = TextArguments { out: heap.into(), first, ..TextArguments::new(field, size.starts.span()) };
        self.launch(kernels::COPY_TEXT, (), Grid::Threads(field.len()), &arguments)
    }

    fn measure_bytes(&self, field: FieldSpans) -> Result<Tally> {
        self.measure(kernels::MEASURE_BYTES, field)
    }

    fn pack_text(&self, field: FieldSpans, size: &Tally, first: u64, ends: Span, bytes: Span) -> Result<()> {
        let (out, ends) = (bytes.into(), FieldSpans::from(ends).into());
        let arguments = TextArguments { out, first, ends, ..TextArguments::new(field, size.starts.span()) };
        self.launch(kernels::PACK_TEXT, (), Grid::Threads(field.len()), &arguments)
    }
}
