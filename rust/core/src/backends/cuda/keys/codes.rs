//! Coding, verifying and converting keys of any type (`kernels/keys/code.cuh`, `verify.cuh`).

use super::key_blocks;
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, CodeArguments, ConvertArguments, KEY_THREADS, NormalizeArguments, Report, VERIFIED_FIELDS, VerifyArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Coding, FieldSpans, KeyPasses, Memory, Mismatch, Reading};

const _: () = assert!(crate::passes::MAX_FIELDS == kernels::MAX_FIELDS as usize);

/// Verifying takes few blocks, which loop, since often they all find at once that there is nothing to do.
const VERIFYING_WAVES: u64 = 3;
/// For fewer rows, clearing a summary takes longer than it saves.
const FEWEST_SUMMARIZED_ROWS: u64 = 2048;

/// The word that says whether any of so many rows is hashed, if they have one.
fn summary_of(hashed: Span, rows: u64) -> Option<Span> {
    (rows >= FEWEST_SUMMARIZED_ROWS).then(|| hashed.skip(hashed.len() - 1))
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

impl Queue {
    fn launch_coder(&self, keys: &[FieldSpans], arguments: &CodeArguments) -> Result<()> {
        let is_narrow = keys.iter().map(|field| field.elements.width()).sum::<u32>() <= 8;
        let kernel = if is_narrow { kernels::CODE_NARROW_KEYS } else { kernels::CODE_KEYS };
        self.launch(kernel, (), Grid::Blocks(key_blocks(arguments.rows)), arguments)
    }
}

impl KeyPasses for Queue {
    fn code_keys(&self, keys: &[FieldSpans], coding: Coding, codes: Span, hashed: Span) -> Result<()> {
        let summary = summary_of(hashed, codes.len());
        summary.map_or(Ok(()), |word| self.fill(word, 0))?;
        let arguments = CodeArguments {
            hashed: hashed.into(),
            any_hashed: summary.into(),
            ..CodeArguments::new(keys, coding, codes)
        };
        self.launch_coder(keys, &arguments)
    }

    fn refine_codes(&self, keys: &[FieldSpans], coding: Coding, flags: Span, codes: Span) -> Result<()> {
        let arguments = CodeArguments { refined: flags.into(), ..CodeArguments::new(keys, coding, codes) };
        self.launch_coder(keys, &arguments)
    }

    fn verify_keys(
        &self,
        keys: &[FieldSpans],
        stored: &[FieldSpans],
        hashed: Span,
        ids: Span,
        mismatch: Mismatch,
    ) -> Result<u64> {
        let counters = (mismatch == Mismatch::Count).then(|| self.status()).transpose()?;
        let blocks = key_blocks(ids.len()).min(VERIFYING_WAVES * self.resident_threads() / u64::from(KEY_THREADS));
        let [rows, stored] = [keys, stored].map(|fields| fields.chunks(VERIFIED_FIELDS as usize));
        for (fields, stored) in rows.zip(stored) {
            let arguments = VerifyArguments {
                hashed: hashed.into(),
                any_hashed: summary_of(hashed, ids.len()).into(),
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

    fn hash_field(&self, field: FieldSpans, reading: Reading, hashes: Span) -> Result<()> {
        let arguments = kernels::HashArguments {
            field: field.into(),
            hashes: hashes.into(),
            rows: hashes.len(),
            reading: reading.into(),
        };
        self.launch(kernels::HASH_FIELD, (), Grid::Threads(hashes.len()), &arguments)
    }

    fn parts_of_hashes(&self, hashes: Span, parts: u32, out: Span) -> Result<()> {
        let arguments = kernels::PartArguments { hashes: hashes.into(), out: out.into(), rows: out.len(), parts };
        self.launch(kernels::PARTS_OF_HASHES, (), Grid::Threads(out.len()), &arguments)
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
}
