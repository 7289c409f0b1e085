// SPDX-License-Identifier: MIT
// One thread's share of a workload. Each subclass is the twin of a file in ../workloads/.

abstract class Workload {
	private long random;
	protected long checksum;

	/** The sizes at scale 1, as in struct workload. */
	record Sizes(long liveBytes, int items, long ops, int opsPerStep)
	{
	}

	static final class Node {
		Node left, right;
		int value;

		Node(int value)
		{
			this.value = value;
		}
	}

	Workload(long seed)
	{
		random = seed;
	}

	abstract void step(int ops);

	long finish()
	{
		return checksum;
	}

	static Sizes sizes(String name)
	{
		return switch (name) {
		case "trees" -> Trees.SIZES;
		case "cache" -> Cache.SIZES;
		case "graph" -> Graph.SIZES;
		case "queue" -> Queue.SIZES;
		default -> throw new IllegalArgumentException("no workload is called " + name);
		};
	}

	static Workload create(String name, int items, long seed)
	{
		return switch (name) {
		case "trees" -> new Trees(items, seed);
		case "cache" -> new Cache(items, seed);
		case "graph" -> new Graph(items, seed);
		default -> new Queue(items, seed);
		};
	}

	final long nextRandom()
	{
		long bits = scramble(random);

		random += 0x9e3779b97f4a7c15L;
		return bits;
	}

	/** What SplitMix64 draws next in the given state. */
	static long scramble(long state)
	{
		long bits = state + 0x9e3779b97f4a7c15L;

		bits = (bits ^ bits >>> 30) * 0xbf58476d1ce4e5b9L;
		bits = (bits ^ bits >>> 27) * 0x94d049bb133111ebL;
		return bits ^ bits >>> 31;
	}

	static long unsigned32(long bits)
	{
		return bits & 0xffffffffL;
	}

	static int below(long bits, int limit)
	{
		return (int)(unsigned32(bits) * limit >>> 32);
	}

	static long fold(long checksum, long value)
	{
		return checksum * 31 + value;
	}
}
