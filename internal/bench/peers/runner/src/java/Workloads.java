import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.concurrent.RecursiveAction;

/** The algorithms of the Go package "workload", fork for fork. */
final class Workloads {
  /** A task whose result is not boxed. Each forks one half and runs the other itself. */
  abstract static class Sum extends RecursiveAction {
    private long result;

    abstract long sum();

    @Override
    protected final void compute() {
      result = sum();
    }

    /** Takes the task back if nobody stole it, which is cheaper than a join. */
    final long finish() {
      if (tryUnfork()) return sum();
      join();
      return result;
    }
  }

  static final class Fib extends Sum {
    private final int n;

    Fib(int n) {
      this.n = n;
    }

    long sum() {
      return fib(n);
    }

    private static long fib(int n) {
      if (n < 2) return n;
      var other = new Fib(n - 2);
      other.fork();
      return fib(n - 1) + other.finish();
    }
  }

  record Node(long value, Node left, Node right) {}

  static Node buildTree(long first, long last) {
    if (first > last) return null;
    long value = first + (last - first) / 2;
    return new Node(value, buildTree(first, value - 1), buildTree(value + 1, last));
  }

  static final class TreeSum extends Sum {
    private final Node root;

    TreeSum(Node root) {
      this.root = root;
    }

    long sum() {
      return below(root);
    }

    private static long below(Node node) {
      if (node.right == null) return node.value; // the right subtree is never the smaller
      if (node.left == null) return node.value + below(node.right);
      var other = new TreeSum(node.right);
      other.fork();
      return node.value + below(node.left) + other.finish();
    }
  }

  static long nqueens(int n) {
    return Queens.place((1 << n) - 1, 0, 0, (1 << n) - 1);
  }

  static final class Queens extends Sum {
    private final int free, left, right, squares;

    Queens(int free, int left, int right, int squares) {
      this.free = free;
      this.left = left;
      this.right = right;
      this.squares = squares;
    }

    long sum() {
      return place(free, left, right, squares);
    }

    static long place(int free, int left, int right, int squares) {
      int rest = squares & (squares - 1);
      if (rest != 0) {
        var other = new Queens(free, left, right, rest);
        other.fork();
        return place(free, left, right, squares ^ rest) + other.finish();
      }
      free ^= squares;
      left = (left | squares) << 1;
      right = (right | squares) >>> 1;
      int legal = free & ~(left | right);
      return legal != 0 ? place(free, left, right, legal) : free == 0 ? 1 : 0;
    }
  }

  static final class Skynet extends Sum {
    private final long first, count, leaves;

    Skynet(long first, long count, long leaves) {
      this.first = first;
      this.count = count;
      this.leaves = leaves;
    }

    long sum() {
      return skynet(first, count, leaves);
    }

    private static long skynet(long first, long count, long leaves) {
      if (count == 1) {
        if (leaves == 1) return first;
        count = 10;
        leaves /= 10;
      }
      long half = count / 2;
      var other = new Skynet(first + half * leaves, count - half, leaves);
      other.fork();
      return skynet(first, half, leaves) + other.finish();
    }
  }

  interface Shape {
    int children(double u, int height);
  }

  static long uts(String name) {
    double logMiss = Math.log(1 - 1 / 5.0);
    return switch (name) {
      case "T1" -> Search.visit((u, h) -> h < 10 ? Math.min(100, (int) (Math.log(1 - u) / logMiss)) : 0, hash(new byte[16], 19), 0);
      case "T3" -> Search.visit((u, h) -> h == 0 ? 2000 : u < 0.124875 ? 8 : 0, hash(new byte[16], 42), 0);
      default -> throw new IllegalArgumentException("unknown tree " + name);
    };
  }

  // HotSpot compiles this digest to the CPU's SHA instructions, which Go's uses too.
  private record Hasher(MessageDigest sha1, ByteBuffer message) {}

  private static final ThreadLocal<Hasher> HASHER = ThreadLocal.withInitial(() -> {
    try {
      return new Hasher(MessageDigest.getInstance("SHA-1"), ByteBuffer.allocate(24));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  });

  private static byte[] hash(byte[] prefix, int index) {
    var hasher = HASHER.get();
    hasher.message.put(0, prefix).putInt(prefix.length, index);
    hasher.sha1.update(hasher.message.array(), 0, prefix.length + 4);
    return hasher.sha1.digest();
  }

  static final class Search extends Sum {
    private final Shape shape;
    private final byte[] parent;
    private final int height, lo, hi;

    Search(Shape shape, byte[] parent, int height, int lo, int hi) {
      this.shape = shape;
      this.parent = parent;
      this.height = height;
      this.lo = lo;
      this.hi = hi;
    }

    long sum() {
      return siblings(shape, parent, height, lo, hi);
    }

    static long visit(Shape shape, byte[] state, int height) {
      int count = shape.children((ByteBuffer.wrap(state).getInt(16) & 0x7fffffff) / 2147483648.0, height);
      return 1 + (count == 0 ? 0 : siblings(shape, state, height + 1, 0, count));
    }

    private static long siblings(Shape shape, byte[] parent, int height, int lo, int hi) {
      if (hi - lo == 1) return visit(shape, hash(parent, lo), height);
      int mid = (lo + hi) / 2;
      var other = new Search(shape, parent, height, mid, hi);
      other.fork();
      return siblings(shape, parent, height, lo, mid) + other.finish();
    }
  }
}
