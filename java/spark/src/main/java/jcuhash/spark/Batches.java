package jcuhash.spark;

import java.util.Iterator;
import java.util.function.BiConsumer;

/** Gathers rows into batches that are worth a call on a device. */
final class Batches {
  /** Enough for a call on the GPU to pay, and few enough for a cache. */
  static final int ROWS = 1 << 15;

  /** A batch of wide rows ends once it has this many bytes. */
  private static final int BYTES = 4 << 20;

  private Batches() {}

  /** {@code add} puts the rows of one item into a batch. Each batch lasts until the next. */
  static <T> Iterator<RowBuffer> of(
      KeyedInput input, Iterator<T> items, BiConsumer<RowBuffer, T> add) {
    RowBuffer batch = input.newBuffer();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return items.hasNext();
      }

      @Override
      public RowBuffer next() {
        batch.clear();
        do {
          add.accept(batch, items.next());
        } while (batch.size() < ROWS && batch.bytes() < BYTES && items.hasNext());
        return batch;
      }
    };
  }
}
