package oracle;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.PriorityBlockingQueue;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairSchedulerConfiguration;
import org.apache.hadoop.yarn.util.Clock;

/** The Fair Scheduler on a clock that moves only when told to. */
final class FairCluster extends Cluster<FairScheduler> {
  private record Kill(long at, TimerTask task) {}

  private final Queue<Kill> kills = new ArrayDeque<>();
  private final Thread preemption;
  private long now;

  FairCluster(byte[] allocations, Configuration conf) throws IOException {
    super(new FairScheduler(), conf);
    scheduler.setClock((Clock) () -> now);
    Path file = Files.createTempFile("allocations", ".xml");
    try {
      Files.write(file, allocations);
      conf.set(FairSchedulerConfiguration.ALLOCATION_FILE, file.toString());
      scheduler.init(conf);
    } finally {
      Files.delete(file);
    }
    preemption = Private.get(scheduler, "preemptionThread");
    if (preempts()) {
      timeKillsByOurClock();
      stopPreemptingWhenNobodyStarves();
    }
  }

  boolean preempts() {
    return preemption != null;
  }

  long now() {
    return now;
  }

  void advance(long millis) {
    now += millis;
  }

  /** One turn of Hadoop's preemption thread, run on the caller's, and the kills that are due. */
  void preempt() {
    preemption.run();
    while (!kills.isEmpty() && kills.peek().at <= now) {
      kills.remove().task.run();
    }
  }

  private void timeKillsByOurClock() {
    Private.<Timer>get(preemption, "preemptionTimer").cancel();
    Timer timer = new Timer(true) {
      @Override
      public void schedule(TimerTask task, long delay) {
        kills.add(new Kill(now + delay, task));
      }
    };
    timer.cancel(); // Ends its thread, which it never uses.
    Private.set(preemption, "preemptionTimer", timer);
  }

  /** The thread's loop ends on an interruption; here it gets one where it would block. */
  private void stopPreemptingWhenNobodyStarves() {
    Object starved = Private.get(scheduler.getContext(), "starvedApps");
    PriorityBlockingQueue<Object> blocking = Private.get(starved, "appsToProcess");
    Private.set(starved, "appsToProcess", new PriorityBlockingQueue<Object>(10, blocking.comparator()) {
      @Override
      public Object take() throws InterruptedException {
        if (isEmpty()) {
          throw new InterruptedException();
        }
        return super.take();
      }
    });
  }
}
