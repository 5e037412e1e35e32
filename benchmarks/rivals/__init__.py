"""Other libraries' methods as plug-ins for ``macbook compare``. The library needs none of them.

From the project's folder, in the environment of ``make benchmarks``:

    macbook compare --dataset music --initial-share 0 --queries 1000 --every 100 --out runs/music \\
        --method default --method benchmarks.rivals.activelab:ACTIVELAB

All but AUDI are tuned by the rule in :mod:`macbook.experiments.tuned`, and take multi-label work
one label at a time. Only AUDI learns from gold labels, so race them from none.
"""
