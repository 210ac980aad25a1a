import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn.decomposition import PCA, TruncatedSVD

from course.grading.api import as_matrix, as_parts, aspect, require, right, wrong

# So few columns that the randomized solver is exact, whatever its seed.
TRAIN = sparse.csr_matrix(
    [
        [4.0, 2, 0, 0, 1, 0],
        [3, 3, 1, 0, 0, 0],
        [0, 0, 3, 2, 0, 0],
        [0, 0, 0, 0, 0, 0],
        [0, 1, 2, 3, 0, 1],
        [0, 0, 0, 0, 2, 1],
        [1, 0, 0, 0, 1, 2],
    ]
)
NEW = sparse.csr_matrix([[0.0, 0, 0, 0, 9, 7], [0, 2, 0, 5, 0, 0], [0, 0, 0, 0, 0, 0], [1, 0, 4, 0, 0, 8]])
HARMLESS_MUTANTS = {
    "TruncatedSVD(n_components=n_columns, random_state=0) -> TruncatedSVD(n_components=n_columns)": (
        "Any seed will do."
    ),
    "random_state=0 -> random_state=1": "Any seed will do.",
}


def products(result, n_columns):
    """Every row times every row, which the order and the signs of the new columns cannot change."""
    names = "Z_train", "Z_new"
    parts = [as_matrix(part, name) for part, name in zip(as_parts(result, names), names)]
    for part, name, X in zip(parts, names, (TRAIN, NEW)):
        shape = X.shape[0], n_columns
        require(part.shape == shape, f"Expected {name} to have shape {shape}, but it has {part.shape}.")
    return np.vstack(parts) @ np.vstack(parts).T


@aspect(1)
def test_training_rows_alone_shape_the_columns(answer):
    answer.compare(
        TRAIN,
        NEW,
        2,
        read=lambda result: products(result, 2)[:7, :7],
        case="The table Z_train @ Z_train.T, for 2 columns",
        tolerance=1e-4,
        mistakes=[fits_on_both, centers],
    )


@aspect(1)
def test_new_rows_get_the_same_columns(answer):
    answer.compare(
        TRAIN,
        NEW,
        3,
        read=lambda result: products(result, 3)[7:],
        case="The products of the rows of Z_new with all the rows, for 3 columns",
        tolerance=1e-4,
    )


@wrong(
    "learns from the new rows", "SVD reads no labels, but it still learns. Fit it on the training rows alone."
)
def fits_on_both(X_train, X_new, n_columns):
    svd = TruncatedSVD(n_columns, random_state=0).fit(sparse.vstack([X_train, X_new]))
    return svd.transform(X_train), svd.transform(X_new)


@wrong("fits twice", "A second fit makes different columns. The new rows need only transform.")
def fits_twice(X_train, X_new, n_columns):
    svd = TruncatedSVD(n_columns, random_state=0)
    return svd.fit_transform(X_train), svd.fit_transform(X_new)


@wrong("subtracts the column means", "That is PCA. Truncated SVD takes the rows as they are.")
def centers(X_train, X_new, n_columns):
    pca = PCA(n_columns).fit(X_train.toarray())
    return pca.transform(X_train.toarray()), pca.transform(X_new.toarray())


@right
def with_scipy(X_train, X_new, n_columns):
    directions = svds(X_train, n_columns)[2]
    return X_train @ directions.T, X_new @ directions.T


@right
def unseeded(X_train, X_new, n_columns):
    svd = TruncatedSVD(n_columns)
    return svd.fit_transform(X_train), svd.transform(X_new)
