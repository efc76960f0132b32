import static jcuhash.Aggregate.count;
import static jcuhash.Aggregate.mean;
import static jcuhash.Aggregate.sum;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import jcuhash.Column;
import jcuhash.DataType;
import jcuhash.Device;
import jcuhash.Frame;
import jcuhash.GroupBy;
import jcuhash.Join;
import jcuhash.JoinType;
import jcuhash.arrow.ArrowFrames;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Streams an Arrow file of sales through a join with their shops, and totals them by country.
 * Several threads each read some of its batches, and all use one join and one group-by.
 *
 * <p>The file has an integer column {@code shop} and a numeric one, {@code amount}. Unless one is
 * named, the sample writes its own. It may be a Feather file from pandas: those are compressed, and
 * Arrow reads them if {@code arrow-compression} is on the class path.
 */
public final class SalesByCountry {
  private static final int READERS = Runtime.getRuntime().availableProcessors();
  private static final Frame SHOPS =
      Frame.of("id", Column.of(new int[] {1, 2, 3}))
          .with("country", Column.of(new String[] {"Norway", "Italy", "Norway"}));

  private SalesByCountry() {}

  public static void main(String[] args) throws IOException {
    Device device = Device.best();
    System.out.println("Device: " + device.name());
    Path file = args.length > 0 ? Path.of(args[0]) : Files.createTempFile("sales", ".arrow");
    try (BufferAllocator allocator = new RootAllocator()) {
      if (args.length == 0) {
        file.toFile().deleteOnExit();
        writeSales(file, allocator);
      }
      try (Frame totals = totalByCountry(device, file, allocator)) {
        System.out.println(totals);
      }
    }
  }

  private static Frame totalByCountry(Device device, Path file, BufferAllocator allocator)
      throws IOException {
    var joined =
        DataType.frame(
            List.of("country", "amount"), List.of(DataType.STRING, typeOfAmounts(file, allocator)));
    try (Join shops = Join.build(device, SHOPS, "id");
        GroupBy totals =
            GroupBy.create(
                device, joined, List.of("country"), sum("amount"), mean("amount"), count())) {
      Consumer<Frame> add =
          sales -> {
            try (Frame withCountry =
                shops.probe(sales.select("shop", "amount"), JoinType.LEFT, "shop")) {
              totals.add(withCountry);
            }
          };
      IntStream.range(0, READERS).parallel().forEach(reader -> read(file, allocator, reader, add));
      return totals.result();
    }
  }

  private static DataType<?> typeOfAmounts(Path file, BufferAllocator allocator)
      throws IOException {
    try (var reader = new ArrowFileReader(FileChannel.open(file), allocator)) {
      Schema amounts =
          new Schema(List.of(reader.getVectorSchemaRoot().getSchema().findField("amount")));
      return ArrowFrames.type(amounts, reader).types().get(0);
    }
  }

  /** Lends {@code use} the batches that fall to the reader of this number. */
  private static void read(Path file, BufferAllocator allocator, int number, Consumer<Frame> use) {
    try (var reader = new ArrowFileReader(FileChannel.open(file), allocator)) {
      List<ArrowBlock> blocks = reader.getRecordBlocks();
      for (int block = number; block < blocks.size(); block += READERS) {
        reader.loadRecordBatch(blocks.get(block));
        try (Frame sales = ArrowFrames.view(reader.getVectorSchemaRoot(), reader)) {
          use.accept(sales);
        }
      }
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  /** Ten batches, in which every fourth sale is of an unknown shop. */
  private static void writeSales(Path file, BufferAllocator allocator) throws IOException {
    try (var shop = new IntVector("shop", allocator);
        var amount = new BigIntVector("amount", allocator);
        var batch = VectorSchemaRoot.of(shop, amount);
        var writer =
            new ArrowFileWriter(batch, null, FileChannel.open(file, StandardOpenOption.WRITE))) {
      for (int day = 1; day <= 10; day++) {
        for (int row = 0; row < 10_000; row++) {
          shop.setSafe(row, row % 4);
          amount.setSafe(row, day * (1 + row % 4));
        }
        batch.setRowCount(10_000);
        writer.writeBatch();
      }
    }
  }
}
