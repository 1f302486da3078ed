import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionStump, RegressionTree


@pytest.mark.parametrize(
    ("ensemble", "learner"),
    [(AdaBoostClassifier, DecisionStump), (AdaBoostRegressor, RegressionTree)],
)
def test_a_model_is_a_sequence_of_its_learners(ensemble, learner):
    model = ensemble(n_estimators=4, random_state=0)
    assert model
    with pytest.raises(NotFittedError):
        len(model)
    model.fit(*load_iris(return_X_y=True))
    assert len(model) == 4
    assert list(model) == model.estimators_ == [*model[:3], model[-1]]
    assert type(model.estimator_) is type(model[0]) is learner
    assert not hasattr(model.estimator_, "n_features_in_")
    model.set_params(n_estimators=2).fit(*load_iris(return_X_y=True))
    assert len(model.estimators_) == len(model) == 2


def test_another_librarys_learner_is_the_template():
    model = AdaBoostClassifier(GaussianNB(), n_estimators=2).fit(*load_iris(return_X_y=True))
    assert (model.estimator_, model.n_classes_) == (model.estimator, 3)


@pytest.mark.parametrize("name", ["estimator_weights_", "estimator_errors_", "normalizers_"])
def test_records_are_read_only(moons, name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(AdaBoostClassifier().fit(*moons), name)[0] = 0
