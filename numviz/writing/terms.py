"""Abbreviations, and the words that they stand for."""

import re

TERMS = {
    "MALL": "Magnitude-Aware Log Loss",
    "NTL": "Number Token Loss",
    "MSE": "mean squared error",
    "MSLE": "mean squared logarithmic error",
    "MAE": "mean absolute error",
    "RMSE": "root mean squared error",
    "MAPE": "mean absolute percentage error",
    "LogMAE": "mean absolute error of the logarithms",
    "E-Acc": "exponent accuracy",
    "T1": "precision term",
    "T2": "magnitude term",
    "BPE": "byte-pair encoding",
    "NST": "N-adic Suffix Tokenization",
    "TST": "triadic suffix tokenization",
    "R2L": "right to left",
    "L2R": "left to right",
    "CE": "cross-entropy",
    "SGD": "stochastic gradient descent",
    "RMSProp": "root mean square propagation",
    "PCA": "principal component analysis",
    "DExp": "discrete latent exponent",
    "Vocab-AM": "a decade's arithmetic mean",
    "Vocab-GM": "a decade's geometric mean",
    "Vocab-21": "21 bins of equal frequency",
}
TERM = re.compile(rf"(?<![\w-])({'|'.join(TERMS)})(?![\w-])")
