"""Compresses a JSON Lines data set on Spark, one request a line.

    spark-submit examples/spark_jsonl.py prompts.jsonl smaller/ --preset high

The part files, in order, hold the same bytes as the output of `ctxpress compress --jsonl`.
Every worker needs the ctxpress wheel.
"""

import argparse

from pyspark import SparkContext

from ctxpress import ContextManager


def main() -> None:
    parser = argparse.ArgumentParser(description="Compresses JSON Lines on Spark.")
    parser.add_argument("source", help="a file, a directory or a pattern")
    parser.add_argument("target", help="a directory that does not exist yet")
    parser.add_argument("--type")
    parser.add_argument("--preset")
    args = parser.parse_args()

    # Spark pickles the manager and sends it to each worker.
    manager = ContextManager(args.type, compression=args.preset)
    with SparkContext(appName="ctxpress") as spark:
        lines = spark.textFile(args.source).map(str.rstrip).filter(bool)
        # JSON text is never parsed into objects, so number spelling and spacing stay as they are.
        lines.map(manager.compress).saveAsTextFile(args.target)


if __name__ == "__main__":
    main()
