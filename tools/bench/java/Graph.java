// SPDX-License-Identifier: MIT
// The twin of ../workloads/graph.c.

final class Graph extends Workload {
	static final Sizes SIZES = new Sizes(64 << 20, 932000, 6000000, 256);

	private static final int EDGES = 4;

	/** The edges are fields, because an array would be a second object. */
	private static final class Vertex {
		Vertex a, b, c, d;
		Node label;

		void setEdge(int edge, Vertex to)
		{
			if (edge == 0)
				a = to;
			else if (edge == 1)
				b = to;
			else if (edge == 2)
				c = to;
			else
				d = to;
		}

		long value()
		{
			return unsigned32(label.value);
		}

		long checksum()
		{
			long first = fold(fold(value(), a.value()), b.value());

			return fold(fold(first, c.value()), d.value());
		}
	}

	private final Vertex[] table;
	private int turn;

	Graph(int items, long seed)
	{
		super(seed);
		table = new Vertex[items];
		for (int i = 0; i < items; i++) {
			table[i] = new Vertex();
			table[i].label = new Node(i);
		}
		for (Vertex vertex : table)
			for (int edge = 0; edge < EDGES; edge++)
				vertex.setEdge(edge, pick(nextRandom()));
	}

	private Vertex pick(long bits)
	{
		return table[below(bits, table.length)];
	}

	@Override void step(int ops)
	{
		while (ops-- > 0) {
			long ends = nextRandom(), bits = nextRandom();

			pick(ends).setEdge(turn++ & (EDGES - 1), pick(ends >>> 32));
			pick(bits).label = new Node((int)(bits >>> 32));
		}
	}

	@Override long finish()
	{
		for (Vertex vertex : table)
			checksum = fold(checksum, vertex.checksum());
		return checksum;
	}
}
