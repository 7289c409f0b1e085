// SPDX-License-Identifier: MIT
/* The kernel's sort(): a heapsort, which needs no memory. */
#include <linux/minmax.h>
#include <linux/sort.h>

struct sorting {
	char *base;
	size_t size;
	int (*compare)(const void *a, const void *b);
};

static bool is_less(const struct sorting *array, size_t a, size_t b)
{
	return array->compare(array->base + a * array->size, array->base + b * array->size) < 0;
}

static void change_places(const struct sorting *array, size_t a, size_t b)
{
	char *first = array->base + a * array->size, *second = array->base + b * array->size;

	for (size_t left = array->size; left; left--, first++, second++)
		swap(*first, *second);
}

static void sift_down(const struct sorting *array, size_t parent, size_t count)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count && is_less(array, child, child + 1))
			child++;
		if (!is_less(array, parent, child))
			return;
		change_places(array, parent, child);
	}
}

void sort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *),
	  void (*exchange)(void *, void *, int))
{
	const struct sorting array = { base, size, compare };

	for (size_t parent = count / 2; parent--;)
		sift_down(&array, parent, count);
	while (count > 1) {
		change_places(&array, 0, --count);
		sift_down(&array, 0, count);
	}
}
