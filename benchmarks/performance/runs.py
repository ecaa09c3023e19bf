"""One function for each part. A part measures hashcrbm and its baselines in one run."""

import bz2
import hashlib
import json
import lzma
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import rivals

PARTS = ("hardware", "kernel", "ball", "epoch", "train", "parallel", "predict", "python", "recall", "scale",
         "large", "load", "rbm", "hashtron")
NEED_PYTHON_PACKAGES = ("train", "parallel", "predict", "python", "recall", "rbm")
THREADS = 2
SCALES = ((10**6, 10**3), (10**7, 10**3), (10**6, 10**4), (10**6, 10**5))  # rows and labels
NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


@dataclass(frozen=True)
class Machine:
    build: Path
    data: Path
    scratch: Path

    def benchmark(self, program, pattern=".", repetitions=1):
        """Each case's fastest repetition, by its name without Google Benchmark's suffixes."""
        line = [self.build / "bin" / program, f"--benchmark_filter={pattern}", "--benchmark_format=json",
                f"--benchmark_repetitions={repetitions}", "--benchmark_min_time=0.15"]
        cases = {}
        for case in json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)["benchmarks"]:
            if case.get("error_occurred"):
                raise RuntimeError(f"{case['name']}: {case['error_message']}")
            if case["run_type"] == "iteration":
                case["ns"] = case["real_time"] * NANOSECONDS[case["time_unit"]]
                name = re.sub(r"/(iterations:\d+|real_time|manual_time)", "", case["run_name"])
                cases[name] = min(case, cases.get(name, case), key=lambda each: each["ns"])
        return cases

    def program(self, *arguments):
        """The wall time and peak memory of the hashcrbm program, and what it wrote."""
        # A child starts with its parent's peak, so GNU time stands between this process and it.
        report = self.scratch / "time"
        line = ["/usr/bin/time", "-f", "%M", "-o", report, self.build / "bin" / "hashcrbm", *map(str, arguments)]
        start = time.perf_counter()
        done = subprocess.run(line, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return {"seconds": time.perf_counter() - start, "megabytes": int(report.read_text()) / 1024,
                "out": done.stdout}

    def large_file(self, name):
        """imdb or rcv1, unpacked."""
        packed, module = {"imdb": ("imdb.arff.bz2", bz2), "rcv1": ("rcv1-subset1.txt.xz", lzma)}[name]
        path = self.scratch / Path(packed).stem
        path.write_bytes(module.decompress((self.data / name / packed).read_bytes()))
        return path


def hardware(machine):
    cpu = Path("/proc/cpuinfo").read_text()
    compiler = re.search(r"CMAKE_CXX_COMPILER:\w+=(.*)", (machine.build / "CMakeCache.txt").read_text())[1]
    return {"cpu": re.search(r"model name\s*: (.*)", cpu)[1], "cores": os.cpu_count(),
            "vectors": next((name for name in ("avx512f", "avx2") if name in cpu), "no AVX2"),
            "compiler": subprocess.check_output([compiler, "--version"], text=True).splitlines()[0]}


def kernel(machine):
    programs = {"`-march=native`": "bench_score", "AVX2 and FMA": "bench_score_avx2",
                "Default x86-64": "bench_score_sse2"}
    subprocess.run(["cmake", "--build", machine.build, "--parallel", "--target", *programs.values()], check=True)
    return {flags: machine.benchmark(program, repetitions=3) for flags, program in programs.items()}


def ball(machine):
    return machine.benchmark("bench_ball")


def epoch(machine):
    return machine.benchmark("bench_train", "^epoch", repetitions=2)


def train(machine):
    line = ["train", machine.data / "bibtex/bibtex-train.arff", "-o", machine.scratch / "model", "--threads"]
    results = {str(threads): machine.program(*line, threads)["seconds"] for threads in (1, THREADS)}
    return results | {"peers": rivals.training_seconds(machine.data, THREADS)}


def parallel(machine):
    """The seconds that `train` reports for the fit, on finna-yso's word features."""
    from inputs import Inputs
    from text import TextSet

    inputs = Inputs(machine.scratch)
    inputs.write(TextSet(machine.data / "finna-yso", "finna-yso"))
    alone = [machine.build / "bin" / "hashcrbm"]
    on_two_ranks = ["mpirun", "-n", "2", "--bind-to", "none", machine.build / "bin" / "hashcrbm_cli_on_mpi"]
    cases = {"One thread": (alone, 1), "Two threads": (alone, 2)}
    if on_two_ranks[-1].exists():
        cases["Two ranks of one thread"] = (on_two_ranks, 1)
    seconds, models = {name: [] for name in cases}, set()
    for _ in range(3):
        for name, (program, threads) in cases.items():
            line = [*program, "train", inputs.libsvm("train"), "-o", machine.scratch / "model", "--threads", str(threads)]
            messages = subprocess.run(line, capture_output=True, text=True, check=True).stderr
            seconds[name].append(float(re.search(r" in ([\d.]+) s", messages)[1]))
            models.add(hashlib.sha256((machine.scratch / "model").read_bytes()).digest())
    return {"seconds": {name: min(times) for name, times in seconds.items()}, "identical": len(models) == 1}


def predict(machine):
    ours = machine.benchmark("bench_real_data", "^predict", repetitions=3)
    return {name: {"hashcrbm": [ours[f"predict/hashcrbm/{name}"]["ns"] / 1e3, ours[f"predict/hashcrbm/{name}"]["batch_microseconds"]]}
            | rivals.prediction_microseconds(machine.data, name) for name in ("yeast", "bibtex")}


def python(machine):
    """The two take turns, so that a busy spell slows both."""
    import binding

    results = {}
    for name in ("yeast", "bibtex"):
        turns = []
        for _ in range(5):
            case = machine.benchmark("bench_real_data", f"^predict/hashcrbm/{name}")[f"predict/hashcrbm/{name}"]
            turns.append([case["fit_seconds"], case["batch_microseconds"], case["ns"] / 1e3, *binding.timings(machine.data, name)])
        least = [min(times) for times in zip(*turns)]
        results[name] = {"C++": least[:3], "Python": least[3:]}
    return results


def recall(machine):
    return machine.benchmark("bench_recall")


def scale(machine):
    names = [f"scale/hashcrbm/{rows}/{labels}" for rows, labels in SCALES]
    return [machine.benchmark("bench_train", f"^{name}/")[name] for name in names]


def large(machine):
    files = {name: machine.large_file(name) for name in ("imdb", "rcv1")}
    files["delicious"] = machine.data / "delicious/delicious-train.arff"
    return {name: machine.program("train", path, "-o", machine.scratch / "model", "--threads", 1) for name, path in files.items()}


def load(machine):
    results = {"idle": machine.program("--help")["megabytes"], "generated": machine.benchmark("bench_load"), "files": {}}
    for name in ("imdb", "rcv1"):
        path = machine.large_file(name)
        run = machine.program("info", path, "--json")
        facts = json.loads(run.pop("out"))
        results["files"][name] = run | {"bytes": path.stat().st_size, "rows": facts["rows"],
                                        "entries": facts["stored_entries"] + facts["cardinality"] * facts["rows"]}
    return results


def rbm(machine):
    ours = machine.benchmark("bench_real_data", "^pcd")["pcd/hashcrbm/mnist"]["ns"] / 1e9
    return {"hashcrbm": ours} | rivals.rbm_epoch(machine.data)


def hashtron(machine):
    return machine.benchmark("bench_hashtron")
