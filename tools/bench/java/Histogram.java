// SPDX-License-Identifier: MIT
// The twin of ../histogram.h.

final class Histogram {
	private static final int BITS = 6;

	private final long[] count = new long[64 << BITS];
	private long total;

	void add(long value)
	{
		int shift = 63 - BITS - Long.numberOfLeadingZeros(value | 1 << BITS);

		count[(shift << BITS) + (int)(value >> shift)]++;
		total++;
	}

	void merge(Histogram from)
	{
		for (int i = 0; i < count.length; i++)
			count[i] += from.count[i];
		total += from.total;
	}

	long quantile(double fraction)
	{
		long seen = count[0];
		int bucket = 0;

		while (seen < fraction * total)
			seen += count[++bucket];
		int shift = Math.max((bucket >> BITS) - 1, 0);
		return (long)(bucket - (shift << BITS)) << shift;
	}
}
