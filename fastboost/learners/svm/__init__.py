"""The smooth support vector machine of Lee and Mangasarian (2001), and the standard one."""
