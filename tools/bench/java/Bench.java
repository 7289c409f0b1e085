// SPDX-License-Identifier: MIT
// Runs one workload on the JVM and prints one line of JSON, as ../main.c does. The runner sets
// the heap's limit, and reads pauses and cycles from the JVM's log between start_ns and end_ns.

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.Phaser;

final class Bench extends Phaser implements Thread.UncaughtExceptionHandler {
	private static final long FLOOR_NS = 50_000_000;
	private static final long NS_PER_TICK = 10_000_000;
	// Fields of /proc/self/stat, counted from the one after the command's name.
	private static final int MINFLT = 7, MAJFLT = 9, UTIME = 11, STIME = 12;

	private record Sample(long timeNs, long cpuNs, long faults)
	{
	}

	private double scale = 1, work = 1, heapFactor = 3, rate, seconds = 5;
	private long seed = 1;
	private int threads = 1;
	private Sample start, end;
	private long peakBytes;

	String name;
	Workload.Sizes sizes;
	int items;
	long ops, limitBytes, fillerBytes;
	double intervalNs;

	private void parse(String[] args)
	{
		if (args.length % 2 == 0)
			throw new IllegalArgumentException("give [--OPTION VALUE]... WORKLOAD");
		for (int i = 0; i < args.length - 1; i += 2) {
			String value = args[i + 1];

			switch (args[i]) {
			case "--scale" -> scale = Double.parseDouble(value);
			case "--work" -> work = Double.parseDouble(value);
			case "--heap-factor" -> heapFactor = Double.parseDouble(value);
			case "--threads" -> threads = Integer.parseInt(value);
			case "--seed" -> seed = Long.parseLong(value);
			case "--rate" -> rate = Double.parseDouble(value);
			case "--seconds" -> seconds = Double.parseDouble(value);
			default -> throw new IllegalArgumentException("no option " + args[i]);
			}
		}
		name = args[args.length - 1];
	}

	private long share(double total)
	{
		return Math.max((long)(total / threads), 1);
	}

	private void plan()
	{
		sizes = Workload.sizes(name);
		items = (int)share(sizes.items() * scale);
		ops = share((rate > 0 ? rate * seconds : sizes.ops() * scale) * work);
		intervalNs = rate > 0 ? 1e9 * threads / rate : 0;
		limitBytes = (long)(sizes.liveBytes() * scale * heapFactor);
		fillerBytes = share(limitBytes);
	}

	private static String readProc(String file)
	{
		try {
			return Files.readString(Path.of("/proc/self", file));
		} catch (IOException error) {
			throw new UncheckedIOException(error);
		}
	}

	private static Sample sample(long timeNs)
	{
		String line = readProc("stat");
		String[] stat = line.substring(line.lastIndexOf(')') + 2).split(" ");
		long ticks = Long.parseLong(stat[UTIME]) + Long.parseLong(stat[STIME]);
		long faults = Long.parseLong(stat[MINFLT]) + Long.parseLong(stat[MAJFLT]);

		return new Sample(timeNs, ticks * NS_PER_TICK, faults);
	}

	/** Unlike the resident set, this counts a page that ZGC maps three times once. */
	private static long proportionalSetBytes()
	{
		String text = readProc("smaps_rollup");
		int from = text.indexOf("\nPss:") + "\nPss:".length();

		return Long.parseLong(text.substring(from, text.indexOf("kB", from)).trim()) * 1024;
	}

	private static long clockFloor()
	{
		long first = System.nanoTime(), last = first, longest = 0;

		while (last - first < FLOOR_NS) {
			long now = System.nanoTime();

			longest = Math.max(longest, now - last);
			last = now;
		}
		return longest;
	}

	/** The workers meet before and after the timed stretch. */
	void meet()
	{
		arriveAndAwaitAdvance();
	}

	@Override protected boolean onAdvance(int phase, int parties)
	{
		if (phase == 0) {
			// The first sample loads classes, which must not be timed.
			sample(0);
			start = sample(System.nanoTime());
		} else {
			end = sample(System.nanoTime());
			peakBytes = proportionalSetBytes();
		}
		return false;
	}

	@Override public void uncaughtException(Thread thread, Throwable error)
	{
		System.err.println("Bench: " + error);
		Runtime.getRuntime().halt(1);
	}

	private void run() throws InterruptedException
	{
		Worker[] workers = new Worker[threads];
		Histogram latency = new Histogram();
		long checksum = 0, stepMaxNs = 0, floorNs = clockFloor();

		bulkRegister(threads);
		for (int i = 0; i < threads; i++) {
			workers[i] = new Worker(this, seed + i);
			workers[i].start();
		}
		for (Worker worker : workers) {
			worker.join();
			checksum = Workload.fold(checksum, worker.checksum);
			stepMaxNs = Math.max(stepMaxNs, worker.stepMaxNs);
			latency.merge(worker.latency);
		}

		report(checksum, stepMaxNs, latency.quantile(0.999), floorNs);
	}

	private void report(long checksum, long stepMaxNs, long stepP999Ns, long floorNs)
	{
		String line = "{\"allocator\": \"jvm\", \"workload\": \"" + name + "\"";

		line += ", \"checksum\": \"" + HexFormat.of().toHexDigits(checksum) + "\"";
		line += field("elapsed_ns", end.timeNs() - start.timeNs());
		line += field("cpu_ns", end.cpuNs() - start.cpuNs());
		line += field("peak_bytes", peakBytes) + field("limit_bytes", limitBytes);
		line += field("step_max_ns", stepMaxNs) + field("step_p999_ns", stepP999Ns);
		line += field("floor_ns", floorNs) + field("faults", end.faults() - start.faults());
		line += field("start_ns", start.timeNs()) + field("end_ns", end.timeNs());
		System.out.println(line + "}");
	}

	private static String field(String name, long value)
	{
		return ", \"" + name + "\": " + value;
	}

	public static void main(String[] args) throws InterruptedException
	{
		Bench bench = new Bench();

		Thread.setDefaultUncaughtExceptionHandler(bench);
		bench.parse(args);
		bench.plan();
		bench.run();
	}
}
