import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;

/** Sorts of the data that the harness hands over. */
final class Sorts {
  interface RangeSort {
    void sort(int from, int to);
  }

  /** Sorts array through closures over it, since Java's generics do not cover primitive arrays. */
  static final class Input {
    private final Object array, original;
    private final RangeSort sorter;
    private final IntPredicate followsInOrder;
    private final IntToLongFunction identity;

    Input(Object array, RangeSort sorter, IntPredicate followsInOrder, IntToLongFunction identity) {
      this.array = array;
      this.sorter = sorter;
      this.followsInOrder = followsInOrder;
      this.identity = identity;
      original = Array.newInstance(array.getClass().getComponentType(), length());
      System.arraycopy(array, 0, original, 0, length());
    }

    int length() {
      return Array.getLength(array);
    }

    /** Sorts a fresh copy. The answer is 1 if it ends in order, with the same elements. */
    Runner.Reply sort(int chunk) {
      int n = length();
      System.arraycopy(original, 0, array, 0, n);
      long before = fingerprint();
      long nanos = Runner.timed(() -> {
        for (int i = 0; i < n; i += chunk) sorter.sort(i, Math.min(i + chunk, n));
        return 0;
      }).nanos();
      boolean right = fingerprint() == before;
      for (int i = 1; i < n; i++) right &= followsInOrder.test(i) || i % chunk == 0;
      return new Runner.Reply(nanos, right ? 1 : 0);
    }

    private long fingerprint() {
      long sum = 0;
      for (int i = length() - 1; i >= 0; i--) sum += Long.rotateLeft(identity.applyAsLong(i) * 0x9e3779b97f4a7c15L, 29);
      return sum;
    }
  }

  record Pair(long key, long value) {}

  static Input load(String kind, Path path) throws IOException {
    var bytes = ByteBuffer.wrap(Files.readAllBytes(path)).order(ByteOrder.nativeOrder());
    int size = bytes.remaining();
    // Java has no unsigned integers; flipping the top bit gives signed ones in the same order.
    int flip = kind.startsWith("u") ? 1 : 0;
    switch (kind) {
      case "i8", "u8" -> {
        var a = new byte[size];
        for (int i = 0; i < a.length; i++) a[i] = (byte) (bytes.get() ^ flip << 7);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi), i -> a[i - 1] <= a[i], i -> a[i]);
      }
      case "i16", "u16" -> {
        var a = new short[size / 2];
        for (int i = 0; i < a.length; i++) a[i] = (short) (bytes.getShort() ^ flip << 15);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi), i -> a[i - 1] <= a[i], i -> a[i]);
      }
      case "i32", "u32" -> {
        var a = new int[size / 4];
        Arrays.setAll(a, i -> bytes.getInt() ^ flip << 31);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi), i -> a[i - 1] <= a[i], i -> a[i]);
      }
      case "i64", "u64" -> {
        var a = new long[size / 8];
        Arrays.setAll(a, i -> bytes.getLong() ^ (long) flip << 63);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi), i -> a[i - 1] <= a[i], i -> a[i]);
      }
      case "f32" -> {
        var a = new float[size / 4];
        bytes.asFloatBuffer().get(a);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi),
            i -> Float.compare(a[i - 1], a[i]) <= 0, i -> Float.floatToIntBits(a[i]));
      }
      case "f64" -> {
        var a = new double[size / 8];
        bytes.asDoubleBuffer().get(a);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi),
            i -> Double.compare(a[i - 1], a[i]) <= 0, i -> Double.doubleToLongBits(a[i]));
      }
      case "pair" -> {
        var a = new Pair[size / 16];
        Arrays.setAll(a, i -> new Pair(bytes.getLong() ^ Long.MIN_VALUE, bytes.getLong()));
        Comparator<Pair> byKey = (x, y) -> Long.compare(x.key, y.key);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi, byKey),
            i -> a[i - 1].key <= a[i].key, i -> a[i].key ^ Long.rotateLeft(a[i].value, 32));
      }
      case "string" -> {
        var a = strings(bytes);
        return new Input(a, (lo, hi) -> Arrays.parallelSort(a, lo, hi), i -> a[i - 1].compareTo(a[i]) <= 0, i -> a[i].hashCode());
      }
      default -> throw new IllegalArgumentException("unknown type " + kind);
    }
  }

  /** Latin-1 keeps one byte a character, and byte order. */
  private static String[] strings(ByteBuffer bytes) {
    var strings = new ArrayList<String>();
    while (bytes.hasRemaining()) {
      int length = bytes.getInt();
      strings.add(new String(bytes.array(), bytes.position(), length, StandardCharsets.ISO_8859_1));
      bytes.position(bytes.position() + length);
    }
    return strings.toArray(new String[0]);
  }
}
