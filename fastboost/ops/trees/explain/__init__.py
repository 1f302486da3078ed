"""SHAP values of a forest: `covers` counts each node's rows, and `shapley` shares out votes."""
