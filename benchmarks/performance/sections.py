"""One function for each part, which turns its results into Markdown and draws its plot."""


def _table(header, rows):
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, rule, *rows))


def hardware(result, _):
    return (f"{result['cpu']}, {result['cores']} cores, {result['vectors'].upper().replace('512F', '-512')}; {result['compiler']}, "
            "with `-O3 -march=native` unless a table says otherwise.")


def kernel(results, _):
    rows = []
    for flags, cases in results.items():
        for hidden in (64, 128, 256):
            ours, plain = (cases[f"score/{name}/{hidden}"]["items_per_second"] for name in ("hashcrbm", "softplus"))
            # Without FMA a hidden unit is three instructions, and the peak's multiply-add two.
            share = (1.5 if flags.startswith("Default") else 2) * ours / cases["peak/multiply_add"]["items_per_second"]
            rows.append([flags if hidden == 64 else "", hidden, f"{1e9 / ours:.3f}", f"{1e9 / plain:.2f}",
                         f"**{ours / plain:.1f}**", f"{share:.0%}"])
    return _table(["Flags", "Hidden units", "Product form, ns", "Softplus, ns", "Ratio", "Share of peak"], rows)


def ball(cases, _):
    rows = []
    for bits, count in ((16, "10⁵"), (24, "10⁶")):
        ours = 1e9 / cases[f"ball/hashcrbm/{bits}"]["items_per_second"]
        faiss = cases.get(f"ball/faiss/{bits}")
        theirs = faiss and 1e9 / faiss["items_per_second"]
        rows.append([f"{count} of {bits} bits", f"{ours:.0f}",
                     *([f"{theirs:.0f}", f"**{theirs / ours:.1f}**"] if faiss else ["not installed", ""])])
    return _table(["Codes", "hashcrbm, ns", "FAISS, ns", "Ratio"], rows)


def epoch(cases, _):
    ours, plain = (cases[f"epoch/{name}/bibtex"]["ns"] / 1e9 for name in ("hashcrbm", "softplus"))
    return _table(["Product form, s", "Softplus, s", "Ratio"], [[f"{ours:.2f}", f"{plain:.2f}", f"**{plain / ours:.1f}**"]])


def train(results, _):
    times = {"hashcrbm, two threads": results["2"], "hashcrbm, one thread": results["1"]} | results["peers"]
    rows = [[name, f"{time:.1f}", f"{time / results['2']:.2f}"] for name, time in times.items()]
    return _table(["", "Seconds", "Ratio"], rows)


def parallel(results, _):
    seconds = results["seconds"]
    rows = [[name, f"{time:.1f}", f"**{seconds['One thread'] / time:.2f}**"] for name, time in seconds.items()]
    same = "are identical" if results["identical"] else "DIFFER"
    return _table(["", "Seconds to fit", "Speed-up"], rows) + f"\n\nThe model files {same}."


def predict(results, _):
    rows = [[f"{name}: {method}", *(f"{time:.1f}" for time in times)]
            for name, methods in results.items() for method, times in methods.items()]
    return _table(["µs for each row", "Alone", "In a batch"], rows)


def python(results, _):
    rows = [[f"{name}: {language}", f"{fit:.2f}", f"{batch:.1f}", f"{alone:.1f}"]
            for name, languages in results.items() for language, (fit, batch, alone) in languages.items()]
    return _table(["", "Fit, s", "µs for each row of a batch", "µs for a row alone"], rows)


def recall(cases, folder):
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "recall"})
    figure, axes = pyplot.subplots(figsize=(6, 3.6), layout="constrained")
    titles = {"hashcrbm": "Default", "ball": "The ball's sets only", "closed_shortlist": "Closed model, shortlist",
              "closed_hash": "Closed model, hash", "most_frequent": "Most frequent sets"}
    for name, title in titles.items():
        points = [case for key, case in cases.items() if key.startswith(f"recall/{name}/")]
        axes.plot([p["candidates"] for p in points], [100 * p["recall"] for p in points], "o-", label=title)
    axes.set(xscale="log", xlabel="Mean candidates", ylabel="Test label sets recalled, %", title="bibtex")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(folder / "recall.svg", metadata={"Date": None})
    rows = [[f"{data}: {titles[name]}", f"{case['candidates']:.0f}", f"{100 * case['recall']:.1f}"]
            for data, name, case in [*(("bibtex", name, cases[f"recall/{name}/64"]) for name in titles),
                                     ("generated", "hashcrbm", cases["recall_at_scale/hashcrbm/32"]),
                                     ("generated", "closed_hash", cases["recall_at_scale/closed_hash/512"])]]
    return ("![Recall against the size of the support](recall.svg)\n\n"
            + _table(["", "Mean candidates", "Recall, %"], rows))


def scale(cases, _):
    rows = []
    for pair in (cases[:2], cases[2:]):
        small, big = ([case["label_sets"], case["ns"] / 1e9, case["peak_megabytes"]] for case in pair)
        for case, (sets, seconds, megabytes) in zip(pair, (small, big)):
            sizes = (f"{int(size):,}" for size in case["run_name"].split("/")[2:4])
            rows.append([*sizes, f"{sets:,.0f}", f"{seconds:.1f}", f"{megabytes:,.0f}"])
        rows.append(["Growth", "", *(f"**{after / before:.1f}**" for before, after in zip(small, big))])
    return _table(["Rows", "Labels", "Label sets", "Seconds to fit", "Peak MB"], rows)


def large(results, _):
    return _table(["Default `train`", "Seconds", "Peak MB"],
                  [[name, f"{run['seconds']:.0f}", f"{run['megabytes']:,.0f}"] for name, run in results.items()])


def load(results, _):
    rows = []
    for name, run in results["files"].items():
        matrices = (12 * run["entries"] + 16 * run["rows"]) / 2**20
        used = run["megabytes"] - results["idle"]
        rows.append([name, f"{run['bytes'] / 1e6 / run['seconds']:.0f}", f"{used:.1f}", f"{matrices:.1f}", f"**{used / matrices:.1f}**"])
    generated = [[f"{name.split('/')[2]}, {int(name.split('/')[3]):,} rows", f"{case['bytes_per_second'] / 1e6:.0f}"]
                 for name, case in results["generated"].items()]
    return (_table(["`info` on", "MB/s", "Peak MB", "Matrices, MB", "Ratio"], rows) + "\n\n"
            + _table(["Generated", "MB/s"], generated))


def rbm(result, _):
    ours, theirs = result["hashcrbm"], result["scikit-learn"]
    return _table(["hashcrbm, s", f"scikit-learn with {result['blas']}, s", "Ratio"],
                  [[f"{ours:.2f}", f"{theirs:.2f}", f"**{theirs / ours:.1f}**"]])


def hashtron(cases, _):
    chains = [[f"{keys:,}", f"{cases[f'chain/hashcrbm/{keys}']['steps']:.0f}", f"{cases[f'chain/hashcrbm/{keys}']['ns'] / 1e9:.2f}"]
              for keys in (256, 1024, 4096)]
    shards = [[f"{keys:,}", f"{cases[f'shards/hashcrbm/{keys}']['bits_per_key']:.3f}", f"{cases[f'shards/hashcrbm/{keys}']['ns'] / keys:.0f}"]
              for keys in (100_000, 1_000_000)]
    directories = [[title, f"{cases[f'directory/{name}/present:1']['bytes_per_bucket']:.1f}",
                    *(f"{cases[f'directory/{name}/present:{present}']['ns']:.0f}" for present in (1, 0))]
                   for name, title in (("hashcrbm", "`HashtronDirectory`"), ("hash_table", "`HashDirectory`"))]
    gain = cases["run/one_by_one/1024"]["ns"] / cases["run/hashcrbm/1024"]["ns"]
    return "\n\n".join([_table(["Keys in one chain", "Steps", "Seconds to learn"], chains),
                        f"A batch of commands runs {gain:.0f} times as fast as the same commands one by one.",
                        _table(["Keys in shards", "Bits a key", "ns a key to learn"], shards),
                        _table(["10⁶ codes of 32 bits", "Bytes a bucket", "ns if present", "ns if absent"], directories)])
