package jcuhash.benchmarks;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.ToNumberPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Objects as single lines of JSON, with the result format's style of names. */
final class Json {
  private static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE)
          .create();

  private Json() {}

  static String of(Object object) {
    return GSON.toJson(object);
  }

  static <T> T read(Path file, Class<T> type) throws IOException {
    return GSON.fromJson(Files.readString(file), type);
  }

  static void write(Path file, Object object) throws IOException {
    Files.writeString(file, of(object));
  }
}
