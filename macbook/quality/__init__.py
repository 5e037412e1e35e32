"""How good the labels and the workers are."""

from macbook.quality.agreement import (
    Agreement,
    agreement_table,
    cohen_kappa,
    fleiss_kappa,
    krippendorff_alpha,
    observed_agreement,
)

__all__ = [
    "Agreement",
    "agreement_table",
    "cohen_kappa",
    "fleiss_kappa",
    "krippendorff_alpha",
    "observed_agreement",
]
