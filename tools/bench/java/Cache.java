// SPDX-License-Identifier: MIT
// The twin of ../workloads/cache.c.

import java.util.Arrays;

final class Cache extends Workload {
	static final Sizes SIZES = new Sizes(256 << 20, 786432, 3000000, 64);

	private static final int MIN_PAYLOAD = 64;
	private static final int MAX_PAYLOAD = 512;
	private static final int REQUEST_NODES = 4;
	private static final int REPLY_BYTES = 256;

	private static final class Entry {
		Entry next;
		byte[] payload;
		long key;
		int size;
	}

	private final Entry[] buckets;
	private final int keys;

	Cache(int items, long seed)
	{
		super(seed);
		buckets = new Entry[items + items / 3];
		keys = items;
		for (int key = 0; key < items; key++) {
			insert(key);
			put(key, nextRandom());
		}
	}

	private int bucketOf(long key)
	{
		return below(scramble(key), buckets.length);
	}

	private Entry find(long key)
	{
		Entry entry = buckets[bucketOf(key)];

		while (entry.key != key)
			entry = entry.next;
		return entry;
	}

	private void put(long key, long bits)
	{
		int size = MIN_PAYLOAD + below(bits, MAX_PAYLOAD - MIN_PAYLOAD + 1);
		byte[] payload = new byte[size];
		Entry entry = find(key);

		Arrays.fill(payload, (byte)(bits >>> 32));
		entry.payload = payload;
		entry.size = size;
	}

	private void insert(long key)
	{
		Entry entry = new Entry();
		int bucket = bucketOf(key);

		entry.key = key;
		entry.next = buckets[bucket];
		buckets[bucket] = entry;
	}

	private static long parse(int bits)
	{
		Node list = null;
		long total = 0;

		for (int i = 0; i < REQUEST_NODES; i++) {
			Node node = new Node(bits + i);

			node.left = list;
			list = node;
		}
		for (; list != null; list = list.left)
			total += unsigned32(list.value);
		return total;
	}

	private long reply(int key)
	{
		byte[] buffer = new byte[REPLY_BYTES];
		Entry entry = find(key);

		System.arraycopy(entry.payload, 0, buffer, 0, MIN_PAYLOAD);
		return entry.size + Byte.toUnsignedInt(buffer[key % MIN_PAYLOAD]);
	}

	private long serve()
	{
		long bits = nextRandom();
		int key = below(bits >>> 32, keys);
		long total = parse((int)bits);

		if ((bits & 3) == 0)
			put(key, nextRandom());
		return total + reply(key);
	}

	@Override void step(int ops)
	{
		while (ops-- > 0)
			checksum = fold(checksum, serve());
	}
}
