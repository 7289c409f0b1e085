// SPDX-License-Identifier: MIT
// The twin of ../workloads/queue.c.

final class Queue extends Workload {
	static final Sizes SIZES = new Sizes(64 << 20, 1 << 21, 16000000, 2048);

	private Node head, tail;
	private int value;

	Queue(int items, long seed)
	{
		super(seed);
		head = new Node(0);
		tail = head;
		value = (int)nextRandom();
		for (int i = 1; i < items; i++)
			push();
	}

	private void push()
	{
		Node node = new Node(value++);

		tail.left = node;
		tail = node;
	}

	private int pop()
	{
		Node node = head;

		head = node.left;
		node.left = null;
		return node.value;
	}

	@Override void step(int ops)
	{
		while (ops-- > 0) {
			push();
			checksum = fold(checksum, unsigned32(pop()));
		}
	}
}
