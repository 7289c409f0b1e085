// SPDX-License-Identifier: MIT
/* Defines types, and finds an object's type and length from any pointer into it. */
#include <stdarg.h>
#include <stdio.h>

#include "heap.h"

#define SLOT	       sizeof(void *)
#define MAX_MACRO_REFS 31

static struct gch_shape shape_of(size_t size, size_t elem_size)
{
	if (elem_size)
		return (struct gch_shape){ size + sizeof(size_t), elem_size };
	return (struct gch_shape){ roundup(MAX(size, 1), GCHEAP_GRANULE), 0 };
}

void gch_define_builtins(struct gch_space *space)
{
	space->shapes[GCHEAP_TYPE_BYTES] = shape_of(0, 1);
	space->shapes[GCHEAP_TYPE_REFS] = shape_of(0, SLOT);
	for (gch_type type = GCHEAP_TYPE_SOFT; type <= GCHEAP_TYPE_EPHEMERON; type++)
		space->shapes[type] = shape_of(2 * SLOT, 0);
}

static int check_offsets(const char *name, const char *field, const size_t *offsets, size_t count,
			 size_t size)
{
	if (count > GCHEAP_MAX_TYPE_REFS)
		return gch_fail(E2BIG, "type %s: n%s is %zu, and at most %u are allowed", name,
				field, count, GCHEAP_MAX_TYPE_REFS);
	if (count && !offsets)
		return gch_fail(EINVAL, "type %s: n%s is %zu, but %s is NULL", name, field, count,
				field);
	for (size_t i = 0; i < count; i++) {
		if (offsets[i] % SLOT)
			return gch_fail(EINVAL,
					"type %s: offset %zu in %s is not aligned to 8 bytes", name,
					offsets[i], field);
		if (size < SLOT || offsets[i] > size - SLOT)
			return gch_fail(
				EINVAL,
				"type %s: offset %zu in %s lies outside the size of %zu bytes",
				name, offsets[i], field, size);
	}
	return 0;
}

static int check_layout(const char *name, const struct gch_layout *layout)
{
	if (layout->size > GCHEAP_MAX_HEAP || layout->elem_size > GCHEAP_MAX_HEAP)
		return gch_fail(E2BIG, "type %s: its size is larger than any heap", name);
	if (layout->nelem_refs && (layout->size % SLOT || layout->elem_size % SLOT))
		return gch_fail(
			EINVAL,
			"type %s: elements hold references, so size (%zu) and elem_size (%zu) must be multiples of 8",
			name, layout->size, layout->elem_size);
	if (check_offsets(name, "refs", layout->refs, layout->nrefs, layout->size))
		return -1;
	return check_offsets(name, "elem_refs", layout->elem_refs, layout->nelem_refs,
			     layout->elem_size);
}

gch_type gch_define(gch_heap *heap, const struct gch_layout *layout)
{
	struct gcheap_layout request = {};

	if (!heap || !layout) {
		gch_fail(EINVAL, "%s: the %s is NULL", __func__, heap ? "layout" : "heap");
		return 0;
	}
	snprintf(request.name, sizeof(request.name), "%s", layout->name ?: "(unnamed)");
	if (check_layout(request.name, layout))
		return 0;
	request.size = layout->size;
	request.elem_size = layout->elem_size;
	request.refs = (uintptr_t)layout->refs;
	request.elem_refs = (uintptr_t)layout->elem_refs;
	request.nrefs = (uint32_t)layout->nrefs;
	request.nelem_refs = (uint32_t)layout->nelem_refs;
	if (gch_space_command(&heap->space, GCHEAP_DEFINE, &request)) {
		gch_fail(errno, "type %s: %s: %m", request.name,
			 errno == E2BIG ? "it is too large, or the heap has too many types" :
					  "the engine refuses it");
		return 0;
	}
	heap->space.shapes[request.type] = shape_of(layout->size, layout->elem_size);
	return request.type;
}

gch_type gch_define_struct(gch_heap *heap, const char *name, size_t size, int nrefs, ...)
{
	size_t refs[MAX_MACRO_REFS];
	struct gch_layout layout = { .name = name, .size = size, .refs = refs };
	va_list offsets;

	if (nrefs < 0 || nrefs > MAX_MACRO_REFS) {
		gch_fail(E2BIG, "GCH_DEFINE takes up to %d references", MAX_MACRO_REFS);
		return 0;
	}
	va_start(offsets, nrefs);
	while (layout.nrefs < (size_t)nrefs)
		refs[layout.nrefs++] = va_arg(offsets, size_t);
	va_end(offsets);
	return gch_define(heap, &layout);
}

gch_type gch_type_of(const void *object)
{
	const struct gch_space *space = gch_space_of(object);

	return space ? gch_space_type(space, object) : 0;
}

size_t gch_length(const void *object)
{
	const struct gch_space *space = gch_space_of(object);
	const char *slot;
	size_t size;

	if (!space || !space->shapes[gch_space_type(space, object)].elem_size)
		return 0;
	slot = gch_space_slot(space, object, &size);
	return ((const size_t *)(slot + size))[-1];
}
