// SPDX-License-Identifier: GPL-2.0
/* A study drawn by gnuplot. It writes to its standard output, so no file name needs escaping. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../common/message.h"
#include "../common/units.h"
#include "plot.h"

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
	int first, last, bin;
	__u64 most = 1;

	delay_bins_in_use(study, &first, &last);
	if (first > last)
		first = last = 0;
	fputs("$delays << END\n", to);
	for (bin = first; bin <= last; bin++) {
		fprintf(to, "%d %llu %s\n", bin, study->delays[bin], format_duration(delay_bin_end(bin)));
		most = study->delays[bin] > most ? study->delays[bin] : most;
	}
	fprintf(to, "END\nset title 'Delay between copies'; set xlabel 'up to'; set ylabel 'repeats'\n");
	fprintf(to, "plot [%d-0.6:%d+0.6][0:1.1*%llu] $delays using 1:2:xtic(3) with boxes notitle\n",
		first, last, most);
}

/* The two columns of each window follow the time and the packets. */
static void send_series(FILE *to, const struct study *study)
{
	const struct series *series = &study->series;
	double step = (double)series->step_ns / NS_PER_SECOND;
	__u32 bin;
	int i;

	fputs("$series << END\n", to);
	for (bin = 0; bin < (series->count ?: 1); bin++) {
		fprintf(to, "%g %g", bin * step, series->bins[bin].packets / step);
		for (i = 0; i < study->request->window_count; i++) {
			const struct findings *window = &series->bins[bin].windows[i];

			fprintf(to, " %g %llu", (window->found + window->missed) / step, window->peak_keys);
		}
		fputc('\n', to);
	}
	fprintf(to, "END\nset xlabel 'seconds'; set xtics autofreq; set xrange [0:%g]\n",
		(series->count ?: 1) * step);
	fputs("set key at screen 0.79, graph 1 left top reverse Left samplen 2\n", to);
}

/* gnuplot warns if it has to find a scale for nothing but zeros. */
static void scale_from_zero(FILE *to, bool all_zero)
{
	fprintf(to, "set yrange [0:%s]\n", all_zero ? "1" : "*");
}

static void plot_windows(FILE *to, const struct study *study, int column, const char *what)
{
	int i;

	for (i = 0; i < study->request->window_count; i++)
		fprintf(to, "%s$series using 1:%d with lines linetype %d title '%s %s'", i ? ", " : "",
			column + 2 * i, i + 2, what, window_name(study->request->windows[i]));
	fputc('\n', to);
}

void finish_plot(FILE *gnuplot, const struct study *study)
{
	int status;

	/* If gnuplot exits early, report its status below instead of dying of SIGPIPE. */
	signal(SIGPIPE, SIG_IGN);
	fputs("set multiplot layout 3,1; set style fill solid 0.6; set boxwidth 0.8; set grid ytics\n",
	      gnuplot);
	fputs("set lmargin at screen 0.12; set rmargin at screen 0.78\n", gnuplot);
	plot_delays(gnuplot, study);
	send_series(gnuplot, study);
	scale_from_zero(gnuplot, !study->packets);
	fputs("set title 'Packets and copies'; set ylabel 'a second'\n", gnuplot);
	fputs("plot $series using 1:2 with lines title 'packets', ", gnuplot);
	plot_windows(gnuplot, study, 3, "copies in");
	scale_from_zero(gnuplot, !study->windows[0].peak_keys);
	fputs("set title 'Peak keys a window'; set ylabel 'keys'\nplot ", gnuplot);
	plot_windows(gnuplot, study, 4, "window");
	fputs("unset multiplot\n", gnuplot);
	fclose(gnuplot);
	if (waitpid(child, &status, 0) < 0 || status)
		fail("gnuplot could not draw %s", quote(study->request->plot));
}
