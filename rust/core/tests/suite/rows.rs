//! Rows of any type as plain bytes: seeded ones, turning them into a batch in any place, and reading a column back.

use jcuhash::{Column, DataType, Device, Dynamic, Fields, Input, KeyType, ValueType};
use rand::Rng;
use rand::rngs::SmallRng;

/// An element's or a text's bytes; `None` for a null.
pub type Cell = Option<Vec<u8>>;
pub type Row = Vec<Cell>;

#[derive(Clone, Copy, Debug)]
pub enum RowType {
    Single(DataType),
    Frame(&'static [DataType]),
}

/// They reach each form of a code: packed always, packed unless null, packed if short, and never packed.
pub const ROW_TYPES: [RowType; 11] = {
    use DataType::*;
    [
        RowType::Single(String),
        RowType::Single(Bytes),
        RowType::Single(Uuid),
        RowType::Single(Short),
        RowType::Frame(&[Int, Int]),
        RowType::Frame(&[Long]),
        RowType::Frame(&[Double]),
        RowType::Frame(&[Byte, Boolean, Float]),
        RowType::Frame(&[String, String]),
        RowType::Frame(&[Date, Bytes, Decimal { precision: 38, scale: -2 }, UShort]),
        RowType::Frame(&[Boolean, UByte, Uuid, Float, UInt, Short, Double, ULong, String, Int]),
    ]
};

fn is_text(data_type: DataType) -> bool {
    matches!(data_type, DataType::String | DataType::Bytes)
}

/// One of about `kinds` values. The first are those that are easily taken for each other, or for a marker.
fn cell(random: &mut SmallRng, data_type: DataType, kinds: u64) -> Cell {
    let (kind, width) = (random.random_range(0..kinds), data_type.width() as usize);
    let mixed = u128::from(kind).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_le_bytes();
    Some(match (data_type, kind) {
        _ if random.random_ratio(1, 20) => return None,
        (DataType::Boolean, _) => vec![kind as u8 % 2],
        (DataType::String | DataType::Bytes, 0..24) => vec![[0, b'a'][kind as usize % 2]; kind as usize / 2 * 3 / 2],
        (DataType::String | DataType::Bytes, _) => {
            let prefix = ["", "", "", "na\u{ef}ve ", "\u{1f600}", "a common prefix ", "0123456"][kind as usize % 7];
            let mut text = format!("{}{kind}", prefix.repeat(if kind % 97 == 5 { 40 } else { 1 })).into_bytes();
            text.extend((data_type == DataType::Bytes && kind % 2 == 0).then_some(0xff));
            text
        }
        // The two zeros, two NaNs and the first byte that a code takes for its tag.
        (_, 0..10) => {
            let [low, high] = [[0, 0], [0, 0x80], [0xff, 0xff], [0xff, 0x7f], [0, 0xa7]][kind as usize % 5];
            [vec![low; width - 1], vec![high]].concat()
        }
        _ => (0..width).map(|at| mixed[at % 16].wrapping_add((at / 16) as u8)).collect(),
    })
}

impl RowType {
    pub fn fields(self) -> Vec<DataType> {
        match self {
            RowType::Single(data_type) => vec![data_type],
            RowType::Frame(fields) => fields.to_vec(),
        }
    }

    pub fn key_type(self) -> KeyType {
        match self {
            RowType::Single(data_type) => KeyType::of(data_type).unwrap(),
            RowType::Frame(fields) => KeyType::frame(fields).unwrap(),
        }
    }

    pub fn value_type(self) -> ValueType {
        match self {
            RowType::Single(data_type) => ValueType::of(data_type),
            RowType::Frame(fields) => ValueType::frame(fields),
        }
    }

    /// About `kinds` different rows, many of which differ in one field only.
    pub fn population(self, random: &mut SmallRng, kinds: u64) -> Vec<Row> {
        let fields = self.fields();
        let mut row: Row = fields.iter().map(|&field| cell(random, field, kinds)).collect();
        let mut next = || {
            let changed = random.random_range(0..fields.len());
            row[changed] = cell(random, fields[changed], kinds);
            row.clone()
        };
        (0..kinds).map(|_| next()).collect()
    }

    /// The row that stands for all that are the same key as this one.
    pub fn key(self, row: &Row) -> Row {
        let key = |(data_type, cell): (DataType, &Cell)| {
            let bytes = cell.as_deref()?;
            Some(match data_type {
                DataType::Float => match f32::from_le_bytes(bytes.try_into().unwrap()) {
                    number if number.is_nan() => f32::NAN.to_le_bytes().into(),
                    number => (number + 0.0).to_le_bytes().into(),
                },
                DataType::Double => match f64::from_le_bytes(bytes.try_into().unwrap()) {
                    number if number.is_nan() => f64::NAN.to_le_bytes().into(),
                    number => (number + 0.0).to_le_bytes().into(),
                },
                _ => bytes.into(),
            })
        };
        self.fields().into_iter().zip(row).map(key).collect()
    }

    /// Lends `work` the rows as a slice of a batch. By chance each field lies on the host, the CPU or the device.
    pub fn with_batch<T>(self, device: &Device, rows: &[Row], work: impl FnOnce(Input<Dynamic>) -> T) -> T {
        self.lend(Some(device), rows, work)
    }

    /// The same with every field on the host, so that no row has been judged yet.
    pub fn with_host_batch<T>(self, rows: &[Row], work: impl FnOnce(Input<Dynamic>) -> T) -> T {
        self.lend(None, rows, work)
    }

    fn lend<T>(self, device: Option<&Device>, rows: &[Row], work: impl FnOnce(Input<Dynamic>) -> T) -> T {
        let stored = self.fields().into_iter().enumerate().map(|(at, field)| HostField::new(field, rows, at));
        let stored = Vec::from_iter(stored);
        let place = |(at, field): (usize, &HostField)| match (rows.len() + at * (rows.len() / 3)) % 3 {
            0 => None,
            1 => device.map(|device| field.input().copy_to(device).unwrap()),
            _ => device.map(|_| field.input().copy_to(&Device::cpu()).unwrap()),
        };
        let columns = Vec::from_iter(stored.iter().enumerate().map(place));
        let mut inputs =
            stored.iter().zip(&columns).map(|(host, column)| column.as_ref().map_or(host.input(), Column::input));
        let first = inputs.next().unwrap();
        let frame =
            inputs.fold(Fields::of::<Dynamic>(first).unwrap(), |frame, input| frame.and::<Dynamic>(input).unwrap());
        let all = if let RowType::Frame(_) = self { Input::from(&frame).cast() } else { first };
        work(all.slice(1, rows.len() as u64).unwrap())
    }
}

/// A field with one more row in front, and rubbish under its nulls.
struct HostField {
    data_type: DataType,
    units: Vec<u128>,
    offsets: Vec<i32>,
    nulls: Vec<bool>,
}

impl HostField {
    fn new(data_type: DataType, rows: &[Row], field: usize) -> HostField {
        let (mut bytes, mut offsets) = (Vec::<u8>::new(), vec![0]);
        let first = vec![1; data_type.width() as usize];
        let cells = || [Some(&first[..])].into_iter().chain(rows.iter().map(|row| row[field].as_deref()));
        for (row, cell) in cells().enumerate() {
            let rubbish = vec![0xfe - row as u8 % 3; first.len()];
            bytes.extend(cell.unwrap_or(&rubbish));
            offsets.push(bytes.len() as i32);
        }
        let mut units = vec![0u128; bytes.len().div_ceil(16)];
        bytemuck::cast_slice_mut(&mut units)[..bytes.len()].copy_from_slice(&bytes);
        HostField { data_type, units, offsets, nulls: cells().map(|cell| cell.is_none()).collect() }
    }

    fn input(&self) -> Input<'_, Dynamic> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.units);
        let input = match self.data_type {
            DataType::String => Input::from_utf8(&self.offsets, bytes).unwrap().cast(),
            text if is_text(text) => Input::from_binary(&self.offsets, bytes).unwrap().cast(),
            other => {
                // SAFETY: the input borrows the units, which hold that many elements.
                unsafe { Input::from_host_address(bytes.as_ptr() as u64, other, self.nulls.len() as u64) }.unwrap()
            }
        };
        if self.nulls.contains(&true) { input.with_nulls(&self.nulls).unwrap() } else { input }
    }
}

/// `rows` rows of a population, at times in runs.
pub fn draw(random: &mut SmallRng, population: &[Row], rows: usize) -> Vec<Row> {
    let rows = (0..rows).map(|_| population[random.random_range(0..population.len())].clone()).collect();
    if random.random_ratio(1, 4) { crate::inputs::in_runs(rows, random) } else { rows }
}

pub fn read<T>(column: Column<T>) -> Vec<Row> {
    let mut rows = vec![Row::new(); column.len() as usize];
    for field in column.into_fields() {
        let mut from = 0;
        while from < rows.len() {
            let block = field.input().host_rows(from as u64).unwrap();
            rows[from..].iter_mut().zip(block.iter()).for_each(|(row, cell)| row.push(cell.map(Vec::from)));
            from += block.len() as usize;
        }
    }
    rows
}
