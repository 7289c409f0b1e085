// SPDX-License-Identifier: GPL-2.0
/*
 * The key-value server of tools/examples, started on a free loopback port and checked against a
 * model of what it should hold.
 */
#include <arpa/inet.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "fixture.h"

#define LINE_SIZE  4096
#define NR_CLIENTS 4
#define NR_KEYS	   500

static struct {
	pid_t pid;
	int output;
	unsigned long port;
} server;

static void be_server(void *extra_options)
{
	char self[PATH_MAX] = "", *program, *options;

	CHECK(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
	CHECK(asprintf(&program, "%s/../examples/kv", dirname(self)) > 0);
	CHECK(asprintf(&options, "%s,%s,verify=1,%s", getenv("GCHEAP_OPTIONS") ?: "",
		       gc.collector->options, (char *)extra_options) > 0);
	CHECK(setenv("GCHEAP_OPTIONS", options, 1) == 0);
	CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
	CHECK(dup2(server.output, STDOUT_FILENO) >= 0);
	execl(program, "kv", "0", NULL);
	FAIL("cannot run %s: %s", program, strerror(errno));
}

/* Waits until the server has printed @text, and returns what follows it. */
static const char *await_output(const char *text)
{
	static char output[4096];

	for (;; nap(NULL)) {
		const char *found;

		CHECK(pread(server.output, output, sizeof(output) - 1, 0) >= 0);
		found = strstr(output, text);
		if (found && strchr(found, '\n'))
			return found + strlen(text);
		CHECK_EQ(0, waitpid(server.pid, NULL, WNOHANG));
	}
}

static void start_server(const char *options)
{
	server.output = memfd_create("output", 0);
	CHECK(server.output >= 0);
	server.pid = start_child(be_server, (void *)options);
	server.port = strtoul(await_output("listening on 127.0.0.1:"), NULL, 10);
}

static void stop_server(void)
{
	CHECK(kill(server.pid, SIGTERM) == 0);
	CHECK_EQ(0, wait_for_child(server.pid));
}

static FILE *connect_client(void)
{
	struct sockaddr_in address = {
		AF_INET, htons(server.port), { htonl(INADDR_LOOPBACK) }, {}
	};
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	CHECK(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	return fdopen(fd, "r");
}

#define say(client, ...) CHECK(dprintf(fileno(client), __VA_ARGS__) > 0)

static const char *hear(FILE *client)
{
	static char line[2 * LINE_SIZE];

	CHECK(fgets(line, sizeof(line), client) && strchr(line, '\n'));
	*strchr(line, '\n') = '\0';
	return line;
}

static void expect(FILE *client, const char *status, const char *detail)
{
	const char *line = hear(client);

	if (strncmp(line, status, strlen(status)) != 0 ||
	    strcmp(line + strlen(status), detail) != 0)
		FAIL("the server said '%.80s', not '%s%.80s'", line, status, detail);
}

static uint64_t statistic(FILE *client, const char *name)
{
	const char *found;

	say(client, "STATS\n");
	found = strstr(hear(client), name);
	CHECK(found);
	return strtoull(found + strlen(name), NULL, 10);
}

/* The value of a version: its length and its letters follow from it. */
static const char *value_of(uint64_t version)
{
	static char value[2000];
	size_t length = 1 + version % (sizeof(value) - 1);

	for (size_t i = 0; i < length; i++)
		value[i] = (char)('a' + (version / 2048 + i) % 26);
	value[length] = '\0';
	return value;
}

static void check_key(FILE *client, size_t key, uint64_t version)
{
	say(client, "GET key%zu\n", key);
	expect(client, version ? "VALUE " : "NONE", version ? value_of(version) : "");
}

static void change_key(FILE *client, size_t key, uint64_t *version, uint64_t random)
{
	if (random % 8) {
		say(client, "SET key%zu %s\n", key, value_of(random));
		expect(client, "OK", "");
		*version = random;
	} else {
		say(client, "DEL key%zu\n", key);
		expect(client, *version ? "OK" : "NONE", "");
		*version = 0;
	}
}

HEAP_FIXTURE(every);
EVERY_COLLECTOR(every);

TEST_F(every, clients_see_their_values_across_cycles)
{
	static uint64_t versions[NR_KEYS];
	FILE *clients[NR_CLIENTS], *collecting;
	uint64_t seed = test_seed();

	start_server("max=16m,stress=150");
	collecting = connect_client();
	for (size_t i = 0; i < NR_CLIENTS; i++)
		clients[i] = connect_client();
	for (int round = 0; round < 3; round++) {
		say(collecting, "COLLECT\n");
		for (size_t i = scaled(2000, 100); i; i--) {
			size_t key = next_random(&seed) % NR_KEYS;

			check_key(clients[i % NR_CLIENTS], key, versions[key]);
			change_key(clients[key % NR_CLIENTS], key, &versions[key],
				   next_random(&seed));
		}
		expect(collecting, "OK", "");
	}
	for (size_t key = 0; key < NR_KEYS; key++)
		check_key(collecting, key, versions[key]);
	ASSERT_GT(statistic(collecting, "keys="), 64);
	ASSERT_GT(statistic(collecting, "cycles="), 3);
	ASSERT_EQ(gc.collector->moves, statistic(collecting, "moved=") > 0);
	await_output("\ncycle 2: ");
	stop_server();
}

HEAP_FIXTURE(one);
COLLECTOR(one, zgc);

TEST_F(one, commands_work_as_people_type_them)
{
	FILE *client;

	start_server(QUIET);
	client = connect_client();
	say(client,
	    "  set\tname  two words \r\n\r\nGet name\nget\nfrob\ncollect\nDEL name\nGET na");
	expect(client, "OK", "");
	expect(client, "VALUE ", "two words");
	ASSERT_CONTAINS(hear(client), "ERROR use SET");
	ASSERT_CONTAINS(hear(client), "ERROR use SET");
	expect(client, "OK", "");
	expect(client, "OK", "");
	say(client, "me");
	ASSERT_EQ(0, shutdown(fileno(client), SHUT_WR));
	expect(client, "NONE", "");
	ASSERT_EQ(EOF, getc(client));

	client = connect_client();
	ASSERT_EQ(1, statistic(client, "cycles="));
	say(client, "quit\n");
	ASSERT_EQ(EOF, getc(client));
	stop_server();
}

TEST_F(one, the_longest_line_works_and_a_longer_one_is_refused)
{
	static char value[LINE_SIZE - sizeof("SET k ") + 1];
	FILE *client;

	memset(value, 'x', sizeof(value) - 1);
	start_server(QUIET);
	client = connect_client();
	say(client, "SET k %s\nGET k\nGET k\nGET k\nGET k\nSET k %sx", value, value);
	expect(client, "OK", "");
	for (int i = 0; i < 4; i++)
		expect(client, "VALUE ", value);
	expect(client, "ERROR ", "the line is too long");
	ASSERT_EQ(EOF, getc(client));
	stop_server();
}

TEST_F(one, a_full_heap_is_an_error_until_keys_go)
{
	static char value[4000];
	size_t stored = 0;
	const char *reply;
	FILE *client;

	memset(value, 'x', sizeof(value) - 1);
	start_server("max=4m");
	client = connect_client();
	do {
		ASSERT_LT(stored * sizeof(value), 4 * MIB);
		say(client, "SET %zu %s\n", stored++, value);
		reply = hear(client);
	} while (!strcmp(reply, "OK"));
	ASSERT_STREQ("ERROR the heap is full", reply);
	ASSERT_GT(stored, 100);
	for (int key = 0; key < 100; key++) {
		say(client, "DEL %d\n", key);
		expect(client, "OK", "");
	}
	say(client, "SET again %s\n", value);
	expect(client, "OK", "");
	stop_server();
}

TEST_HARNESS_MAIN
