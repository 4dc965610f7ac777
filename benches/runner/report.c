#include "report.h"

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

static FILE *csv;
static const char *group;
static const char *size_noun;
static int targets_met;
static int targets_missed;

struct text {
    char characters[96];
};

__attribute__((format(printf, 1, 2))) static struct text text(const char *format, ...) {
    struct text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.characters, sizeof result.characters, format, arguments);
    va_end(arguments);
    return result;
}

struct summary {
    const char *label;
    const char *problem; /* Why there are no numbers, if so. */
    int count;
    double low, median, high; /* Quartiles. */
};

struct judgement {
    struct text result;
    struct text target;
    const char *verdict;
    double value;
};

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const struct samples *sorted, double fraction) {
    double position = fraction * (sorted->count - 1);
    double below = sorted->values[(int)floor(position)];
    double above = sorted->values[(int)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

static struct summary summarize(struct figure figure) {
    static const char *const PROBLEMS[] = {
        [SKIPPED] = "skipped", [FAILED] = "FAILED", [TIMED_OUT] = "TIMED OUT"};
    struct samples samples = figure.contender->results[figure.metric];
    struct summary summary = {
        .label = figure.label ? figure.label : figure.contender->label,
        .problem = PROBLEMS[figure.contender->outcome],
    };
    if (!summary.problem) {
        qsort(samples.values, samples.count, sizeof(double), compare_doubles);
        summary.count = samples.count;
        summary.low = quantile(&samples, 0.25);
        summary.median = quantile(&samples, 0.5);
        summary.high = quantile(&samples, 0.75);
    }
    return summary;
}

/* Puts the row's peers, best first, and then its context into `others`. Returns how many. */
static int summarize_others(const struct row *row, struct summary *others) {
    int count = 0;
    for (int i = 0; i < MAX_FIGURES && row->peers[i].contender; i++) {
        struct summary peer = summarize(row->peers[i]);
        others[count++] = peer;
        /* A peer with no result might have been the best, so it leaves the row unjudged. */
        if (peer.problem || (!others[0].problem && peer.median < others[0].median)) {
            others[i] = others[0];
            others[0] = peer;
        }
    }
    for (int i = 0; i < MAX_FIGURES && row->context[i].contender; i++) {
        others[count++] = summarize(row->context[i]);
    }
    return count;
}

static struct text scaled(double value, double step, const char *const units[4]) {
    int unit = 0;
    for (; unit < 3 && fabs(value) >= step; unit++) {
        value /= step;
    }
    return text("%.4g %s", value, units[unit]);
}

static struct text amount_text(double value, enum unit unit) {
    return unit == BYTES ? scaled(value, 1024, (const char *[]){"B", "KiB", "MiB", "GiB"})
                         : scaled(value, 1000, (const char *[]){"ns", "us", "ms", "s"});
}

static struct text figure_text(const struct row *row, const struct summary *summary) {
    if (summary->problem) {
        return text("%-24s %10s", summary->label, summary->problem);
    }
    struct text value = row->unit == TRANSFER_RATE ? text("%.3g GB/s", row->size / summary->median)
                                                   : amount_text(summary->median, row->unit);
    struct text spread = {""};
    if (summary->count > 1 && summary->median != 0) {
        spread = text("~%.0f%%", 50 * (summary->high - summary->low) / fabs(summary->median));
    }
    return text("%-24s %10s %s", summary->label, value.characters, spread.characters);
}

static double compare(struct target target, double ours, double peer) {
    switch (target.kind) {
    case SPEED_UP:
        return peer / ours;
    case TIME_RATIO:
        return ours / peer;
    case ADDED:
        return ours - peer;
    default:
        return ours;
    }
}

static struct text comparison_text(const struct row *row, double value) {
    switch (row->target.kind) {
    case SPEED_UP:
        return text("%.*fx speed", value < 10 ? 2 : 0, value);
    case TIME_RATIO:
        return text("%.2fx time", value);
    case ADDED:
        return text("%s%s", value < 0 ? "" : "+", amount_text(value, row->unit).characters);
    default:
        return amount_text(value, row->unit);
    }
}

static bool meets(struct target target, double ours, double peer) {
    double value = compare(target, ours, peer);
    return target.kind == SPEED_UP ? value >= target.limit : value <= target.limit;
}

static const char *verdict(struct target target, const struct summary *ours,
                           const struct summary *peer) {
    if (meets(target, ours->median, peer->median)) {
        targets_met++;
        return meets(target, ours->high, peer->low) ? "met" : "met (close)";
    }
    targets_missed++;
    return meets(target, ours->low, peer->high) ? "MISSED (close)" : "MISSED";
}

static struct judgement judge(const struct row *row, const struct summary *ours,
                              const struct summary *peer) {
    struct target target = row->target;
    struct judgement judgement = {.verdict = "", .value = NAN};
    if (target.has_limit) {
        judgement.target = text("%s %s", target.kind == SPEED_UP ? ">=" : "<=",
                                comparison_text(row, target.limit).characters);
    }
    if (ours->problem || peer->problem) {
        judgement.verdict = ours->problem ? ours->problem : peer->problem;
        return judgement;
    }
    judgement.value = compare(target, ours->median, peer->median);
    judgement.result = comparison_text(row, judgement.value);
    if (target.has_limit) {
        judgement.verdict = verdict(target, ours, peer);
    }
    return judgement;
}

static struct text title_text(const struct row *row) {
    if (row->size == 0) {
        return text("%s", row->title);
    }
    if (size_noun) {
        return text("%s, %zu %s", row->title, row->size, size_noun);
    }
    return text("%s, %s", row->title, amount_text(row->size, BYTES).characters);
}

static void write_csv_line(const struct row *row, const struct summary *summary,
                           const struct judgement *judgement) {
    fprintf(csv, "%s,\"%s\",%zu,\"%s\",%s,%d,", group, row->title, row->size, summary->label,
            row->unit == BYTES ? "bytes" : "ns", summary->count);
    if (summary->problem) {
        fputs(",,,", csv);
    } else {
        fprintf(csv, "%.6g,%.6g,%.6g,", summary->median, summary->low, summary->high);
    }
    if (judgement && !isnan(judgement->value)) {
        fprintf(csv, "%.6g,%s,%s\n", judgement->value, judgement->target.characters,
                judgement->verdict);
    } else {
        fprintf(csv, ",,%s\n", summary->problem ? summary->problem : "");
    }
    fflush(csv);
}

void report_row(struct row row) {
    struct summary ours = summarize(row.ours);
    struct summary others[2 * MAX_FIGURES];
    int count = summarize_others(&row, others);
    struct judgement judgement = judge(&row, &ours, row.peers[0].contender ? others : &ours);

    printf("  %-42s %-41s %13s  %-15s %s\n", title_text(&row).characters,
           figure_text(&row, &ours).characters, judgement.result.characters,
           judgement.target.characters, judgement.verdict);
    for (int i = 0; i < count && ours.count > 0; i++) {
        printf("  %-42s %s\n", "", figure_text(&row, &others[i]).characters);
    }
    if (csv) {
        write_csv_line(&row, &ours, &judgement);
        for (int i = 0; i < count; i++) {
            write_csv_line(&row, &others[i], NULL);
        }
    }
}

void report_begin(const char *csv_path) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (csv_path) {
        csv = fopen(csv_path, "we");
        if (!csv) {
            err(EXIT_FAILURE, "cannot write %s", csv_path);
        }
        fputs("group,row,size,contender,unit,samples,median,lower_quartile,upper_quartile,"
              "comparison,target,verdict\n",
              csv);
    }
    puts("Medians; ~ is half the interquartile range. Each row compares its first two lines.");
}

void report_group(const char *name, const char *heading) {
    group = name;
    size_noun = NULL;
    printf("\n%s: %s\n", name, heading);
}

void report_sizes_as(const char *noun) {
    size_noun = noun;
}

void report_end(void) {
    printf("\nTargets: %d met, %d missed.\n", targets_met, targets_missed);
    if (csv && fclose(csv) != 0) {
        err(EXIT_FAILURE, "cannot write the CSV file");
    }
}
