#!/usr/bin/env bash
# Submits a job to Spark:  ./spark-submit.sh JOB [Spark's options] [the job's arguments]
# Spark's options may stand anywhere after JOB; all else goes to `archml JOB`.
set -euo pipefail
root=$(dirname "$(realpath "$0")")

job=$root/jobs/${1:-}_job.py
if [[ ! -f $job ]]; then
    echo "usage: $0 JOB [ARGUMENTS], where JOB is one of:" $(basename -s _job.py "$root"/jobs/*_job.py) >&2
    exit 2
fi
shift

with_value='master|deploy-mode|name|conf|properties-file|packages|repositories|py-files|files'
with_value+='|archives|queue|(driver|executor)-(memory|cores)|num-executors|total-executor-cores'
with_value+='|driver-java-options|driver-class-path|principal|keytab|proxy-user'
spark_options=()
job_arguments=()
while (($#)); do
    if [[ $1 =~ ^--($with_value)$ && $# -gt 1 ]]; then
        spark_options+=("$1" "$2")
        shift
    elif [[ $1 =~ ^--($with_value)= ]]; then
        spark_options+=("$1")
    else
        job_arguments+=("$1")
    fi
    shift
done

[[ -x $root/.venv/bin/archml ]] || "$root/scripts/setup.sh"
export PYSPARK_DRIVER_PYTHON=$root/.venv/bin/python
export PYSPARK_PYTHON=${PYSPARK_PYTHON:-$PYSPARK_DRIVER_PYTHON}
export PATH=$root/.venv/bin:$PATH
ARCHML_RESULT_FILE=$(mktemp)
export ARCHML_RESULT_FILE
trap 'cat "$ARCHML_RESULT_FILE"; rm -f "$ARCHML_RESULT_FILE"' EXIT

jars=$(python -m archml.infra.jars)
spark-submit --properties-file "$root/conf/spark/local.conf" --jars "$jars" \
    --driver-java-options "'-Dlog4j2.configurationFile=$root/conf/spark/log4j2.properties'" \
    "${spark_options[@]}" "$job" "${job_arguments[@]}" >&2
