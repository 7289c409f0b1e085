// SPDX-License-Identifier: MIT
// The twin of ../workloads/trees.c.

final class Trees extends Workload {
	static final Sizes SIZES = new Sizes(64 << 20, (2 << 20) - 1, 384, 1);

	private static final int MAX_DEPTH = 16;
	private static final int DEPTH_STRIDE = 4;
	private static final int OP_NODES = 2 << MAX_DEPTH;

	private final Node kept;
	private int depth;

	Trees(int items, long seed)
	{
		super(seed);
		kept = build(items, (int)nextRandom());
	}

	private static Node build(int count, int value)
	{
		Node node = new Node(value);

		if (count > 1)
			node.left = build(count / 2, value * 2);
		if (count > 2)
			node.right = build((count - 1) / 2, value * 2 + 1);
		return node;
	}

	private static long sum(Node node)
	{
		return node == null ? 0 : unsigned32(node.value) + sum(node.left) + sum(node.right);
	}

	private long churn()
	{
		int count = (2 << depth) - 1;
		long total = 0;

		for (int i = 0; i < OP_NODES / count; i++)
			total = fold(total, sum(build(count, (int)nextRandom())));
		return total;
	}

	@Override void step(int ops)
	{
		while (ops-- > 0) {
			depth = depth % MAX_DEPTH + DEPTH_STRIDE;
			checksum = fold(checksum, churn());
		}
	}

	@Override long finish()
	{
		return fold(checksum, sum(kept));
	}
}
