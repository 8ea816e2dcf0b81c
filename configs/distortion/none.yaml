# No design: for a study that brings its own, such as the arena with study.random_designs.
{}
