// SPDX-License-Identifier: GPL-2.0
/* A study drawn by gnuplot. It writes to its standard output, so no file name needs escaping. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "lib/text/units.h"
#include "plot.h"

/* More than this many labels would overprint. */
#define MOST_LABELS	12
#define MOST_POINTS	200

static const struct {
	const char *ending, *terminal;
} formats[] = {
	{ ".svg", "svg size 900,900 background 'white'" },
	{ ".png", "pngcairo size 900,900" },
	{ ".pdf", "pdfcairo size 9,9" },
};

static pid_t child;

static const char *terminal_for(const char *path)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcasecmp(strrchr(path, '.') ?: "", formats[i].ending))
			return formats[i].terminal;
	fail("--plot: %s does not end in .svg, .png or .pdf", quote(path));
}

FILE *start_plot(const char *path)
{
	const char *terminal = terminal_for(path);
	char program[] = "gnuplot", option[] = "--default-settings";
	char * const arguments[] = { program, option, NULL };
	int picture = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), script[2];
	posix_spawn_file_actions_t actions;
	struct stat file;
	FILE *gnuplot;

	if (picture < 0 || fstat(picture, &file) || pipe2(script, O_CLOEXEC))
		fail_errno("cannot write %s", quote(path));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, script[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, picture, STDOUT_FILENO);
	errno = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
	if (errno)
		fail_errno("--plot needs gnuplot, as in Debian's gnuplot-nox");
	gnuplot = fdopen(script[1], "w");
	if (!gnuplot || (S_ISREG(file.st_mode) && ftruncate(picture, 0)))
		fail_errno("cannot write %s", quote(path));
	close(picture);
	close(script[0]);
	fprintf(gnuplot, "set terminal %s\n", terminal);
	return gnuplot;
}

static void plot_delays(FILE *to, const struct study *study)
{
	int first, last, bin, every;
	__u64 most = 1;

	delay_bins_in_use(study, &first, &last);
	if (first > last)
		first = last = 0;
	every = last - first < MOST_LABELS ? 1 : last - first < 3 * MOST_LABELS ? 3 : 6;
	fputs("$delays << END\n", to);
	for (bin = first; bin <= last; bin++) {
		fprintf(to, "%d %llu \"%s\"\n", bin, study->delays[bin],
			bin % every ? "" : format_duration(delay_bin_end(bin)));
		most = study->delays[bin] > most ? study->delays[bin] : most;
	}
	fprintf(to, "END\nset title 'Delay between repeats'; set xlabel 'up to'; set ylabel 'repeats'\n");
	fprintf(to, "plot [%d-0.6:%d+0.6][0:1.1*%llu] $delays using 1:2:xtic(3) with boxes notitle\n",
		first, last, most);
}

/*
 * The bins from @first up to @end as one point: the time, the packets, and two columns for each
 * window. Keys are counted only when a packet comes, so a point with no packet has no key count.
 */
static void send_point(FILE *to, const struct study *study, __u32 first, __u32 end)
{
	const struct series *series = &study->series;
	__u64 from_ns = first * series->step_ns, packets = 0;
	__u64 to_ns = MIN(end * series->step_ns, study->duration_ns) ?: series->step_ns;
	double seconds = (to_ns - from_ns) / 1e9;
	__u32 bin;
	int i;

	for (bin = first; bin < end; bin++)
		packets += series->bins[bin].packets;
	fprintf(to, "%g %g", from_ns / 1e9 + seconds / 2, packets / seconds);
	for (i = 0; i < study->request->window_count; i++) {
		__u64 repeats = 0, keys = 0;

		for (bin = first; bin < end; bin++) {
			repeats += repeats_of(&series->bins[bin].windows[i]);
			keys = MAX(keys, series->bins[bin].windows[i].peak_keys);
		}
		fprintf(to, keys ? " %g %llu" : " %g ?", repeats / seconds, keys);
	}
	fputc('\n', to);
}

/* The last bin is only partly filled. It joins the point before, or the plot would dip. */
static void send_series(FILE *to, const struct study *study)
{
	const struct series *series = &study->series;
	__u32 width = series->count / MOST_POINTS + 1, first;

	fputs("set datafile missing '?'\n$series << END\n", to);
	for (first = 0; first + 2 * width < series->count; first += width)
		send_point(to, study, first, first + width);
	send_point(to, study, first, series->count);
	fprintf(to, "END\nset xlabel 'seconds'; set xtics autofreq; set xrange [0:%g]\n",
		(study->duration_ns ?: series->step_ns) / 1e9);
	fputs("set key at screen 0.78, graph 1 left top reverse Left samplen 2\n", to);
}

static void plot_windows(FILE *to, const struct study *study, int column, const char *what)
{
	int i;

	for (i = 0; i < study->request->window_count; i++)
		fprintf(to, "%s$series using 1:%d with lines linetype %d title '%s %s'", i ? ", " : "",
			column + 2 * i, i + 2, what, window_name(study->request->windows[i]));
	fputc('\n', to);
}

/* The windows differ by powers of ten, and so do their keys. */
static void plot_keys(FILE *to, const struct study *study)
{
	__u64 most = 0;
	int i;

	for (i = 0; i < study->request->window_count; i++)
		most = MAX(most, study->windows[i].peak_keys);
	fprintf(to, "set logscale y; unset mytics; set yrange [0.8:%llu]\n", MAX(2 * most, 10));
	fputs("set title 'Peak keys a window'; set ylabel 'keys'\nplot ", to);
	if (most)
		plot_windows(to, study, 4, "window");
	else
		fputs("NaN notitle\n", to);
}

void finish_plot(FILE *gnuplot, const struct study *study)
{
	int status;

	/* If gnuplot exits early, report its status below instead of dying of SIGPIPE. */
	signal(SIGPIPE, SIG_IGN);
	fputs("set multiplot layout 3,1; set style fill solid 0.6; set boxwidth 0.8; set grid ytics\n",
	      gnuplot);
	fputs("set lmargin at screen 0.15; set rmargin at screen 0.77; set format y '%.10g'\n", gnuplot);
	plot_delays(gnuplot, study);
	send_series(gnuplot, study);
	/* gnuplot warns if it has to find a scale for nothing but zeros. */
	fprintf(gnuplot, "set yrange [0:%s]; set offsets 0, 0, graph 0.05, 0\n", study->packets ? "*" : "1");
	fputs("set title 'Packets and repeats'; set ylabel 'a second'\n", gnuplot);
	fputs("plot $series using 1:2 with lines title 'packets', ", gnuplot);
	plot_windows(gnuplot, study, 3, "repeats in");
	plot_keys(gnuplot, study);
	fputs("unset multiplot\n", gnuplot);
	fclose(gnuplot);
	if (waitpid(child, &status, 0) < 0 || status)
		fail("gnuplot could not draw %s", quote(study->request->plot));
}
