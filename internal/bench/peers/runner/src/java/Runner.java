import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** The ForkJoinPool runner. The Go package "runner" describes the protocol. */
public final class Runner {
  record Reply(long nanos, long answer) {}

  private static ForkJoinPool pool;

  /** Times work from inside the pool, so the hand-off to a worker is not counted. */
  static Reply timed(LongSupplier work) {
    var done = new CompletableFuture<Reply>();
    pool.execute(() -> {
      try {
        long start = System.nanoTime();
        long answer = work.getAsLong();
        done.complete(new Reply(System.nanoTime() - start, answer));
      } catch (Throwable failure) {
        done.completeExceptionally(failure);
      }
    });
    return done.join();
  }

  public static void main(String[] args) throws Exception {
    pool = new ForkJoinPool(Integer.parseInt(args[0]));
    System.out.println(System.getProperty("java.version"));
    var requests = new BufferedReader(new InputStreamReader(System.in));
    Sorts.Input input = null;
    Workloads.Node tree = null;
    long treeSize = 0;
    for (String line; (line = requests.readLine()) != null; ) {
      String[] words = line.split(" ", 3);
      if (!words[0].equals("tree")) {
        tree = null; // or every collection would have to walk it
      }
      Reply reply = switch (words[0]) {
        case "fib" -> timed(() -> new Workloads.Fib(Integer.parseInt(words[1])).sum());
        case "nqueens" -> timed(() -> Workloads.nqueens(Integer.parseInt(words[1])));
        case "skynet" -> timed(() -> new Workloads.Skynet(0, 1, Long.parseLong(words[1])).sum());
        case "uts" -> timed(() -> Workloads.uts(words[1]));
        case "tree" -> {
          if (tree == null || treeSize != Long.parseLong(words[1])) {
            tree = Workloads.buildTree(1, treeSize = Long.parseLong(words[1]));
            System.gc();
          }
          var root = tree;
          yield timed(() -> LongStream.range(0, Long.parseLong(words[2])).map(i -> new Workloads.TreeSum(root).sum()).sum());
        }
        case "load" -> {
          input = Sorts.load(words[1], Path.of(words[2]));
          System.gc();
          yield new Reply(0, input.length());
        }
        case "sort" -> input.sort(Integer.parseInt(words[2]));
        default -> throw new IllegalArgumentException("unknown request " + line);
      };
      System.out.println(reply.nanos() + " " + reply.answer());
    }
  }
}
