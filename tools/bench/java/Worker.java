// SPDX-License-Identifier: MIT
// One thread's set-up, warm-up and timed stretch, as in ../measure.c.

final class Worker extends Thread {
	private static final int WARM_UP_SHARE = 10;
	private static final int FILLER_BYTES = 1024;

	private final Bench bench;
	private final long seed;

	Histogram latency;
	long checksum, stepMaxNs;
	byte[] filler;

	Worker(Bench bench, long seed)
	{
		this.bench = bench;
		this.seed = seed;
	}

	@Override public void run()
	{
		Workload workload = Workload.create(bench.name, bench.items, seed);

		for (long done = 0; done < bench.fillerBytes; done += FILLER_BYTES)
			filler = new byte[FILLER_BYTES];
		// The warm-up takes the timed stretch's own path, so that the JIT has compiled it.
		drive(workload, bench.ops / WARM_UP_SHARE + 1);
		bench.meet();
		drive(workload, bench.ops);
		bench.meet();
		checksum = workload.finish();
	}

	private void drive(Workload workload, long ops)
	{
		double interval = bench.intervalNs;
		int stride = interval > 0 ? 1 : bench.sizes.opsPerStep();

		latency = new Histogram();
		stepMaxNs = 0;
		long first = System.nanoTime(), now = first;
		for (long done = 0; done < ops; done += stride) {
			long due = interval > 0 ? first + (long)(done * interval) : now;

			now = step(workload, (int)Math.min(stride, ops - done), now, due);
		}
	}

	private long step(Workload workload, int ops, long now, long due)
	{
		while (now < due)
			now = System.nanoTime();
		workload.step(ops);
		now = System.nanoTime();
		latency.add(now - due);
		stepMaxNs = Math.max(stepMaxNs, now - due);
		return now;
	}
}
