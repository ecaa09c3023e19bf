#!/bin/sh
# Usage: run.sh CASE MPIEXEC PROGRAM_ON_MPI PROGRAM
set -eu
mpiexec=$2 on_mpi=$3 alone=$4

# Open MPI: TCP on loopback, as between machines, with more ranks than cores, and as root in CI.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
  OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1 \
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Usage: tagged_rows COUNT. Two of 200 labels to a row, and a word for each.
tagged_rows() {
  awk -v rows="$1" 'BEGIN { for (i = 0; i < rows; ++i) {
    a = i * 7 % 100; b = 100 + (a + i % 3) % 100
    printf "__label__t%d __label__t%d w%d w%d n%d n%d\n", a, b, a, b, i % 31, i % 53 } }'
}
tagged_rows 1500 >rows.txt

# Usage: fails_with MESSAGE ARGUMENT... The message comes once, and the old model is all there is.
fails_with() {
  message=$1
  shift
  mkdir -p out
  echo old >out/model
  if "$mpiexec" "$@" 2>errors </dev/null; then
    echo "It should have failed: $*"
    exit 1
  fi
  cat errors
  [ "$(grep -c "^hashcrbm: .*$message" errors)" = 1 ]
  [ "$(ls -A out)" = model ]
  [ "$(cat out/model)" = old ]
}

case $1 in
  same_model)
    "$alone" train rows.txt -o 1.model --threads 1
    for ranks in 2 3; do
      "$mpiexec" -n $ranks "$on_mpi" train rows.txt -o $ranks.model 2>messages
      cmp 1.model $ranks.model
      [ "$(grep -c ^Saved messages)" = 1 ]
    done ;;
  same_folds)
    "$alone" cv rows.txt --folds 2 --json --held-out 1.csv >1.json
    "$mpiexec" -n 2 "$on_mpi" cv rows.txt --folds 2 --json --held-out 2.csv >2.json
    cmp 1.json 2.json
    cmp 1.csv 2.csv ;;
  failing_rank)
    fails_with 'rank 1: .*absent.txt' -n 1 "$on_mpi" train rows.txt -o out/model \
      : -n 1 "$on_mpi" train absent.txt -o out/model
    fails_with 'absent/model' -n 2 "$on_mpi" train rows.txt -o absent/model ;;
  other_rows)
    tagged_rows 1499 >fewer.txt
    fails_with 'rank 1 has others' -n 1 "$on_mpi" train rows.txt -o out/model \
      : -n 1 "$on_mpi" train fewer.txt -o out/model
    fails_with 'rank 1 has others' -n 1 "$on_mpi" train rows.txt -o out/model \
      : -n 1 "$on_mpi" train rows.txt -o out/model --seed 1 ;;
  refusals)
    fails_with 'standard input' -n 2 "$on_mpi" train - -o out/model
    fails_with 'only the open model' -n 2 "$on_mpi" train rows.txt --paper -o out/model ;;
  *) echo "There is no case $1" && exit 2 ;;
esac
