#[pyo3::pymodule(gil_used = false)]
mod pyo3_calls {
    use pyo3::prelude::*;

    #[pyfunction]
    fn add(a: i64, b: i64) -> i64 {
        a + b
    }

    #[pyfunction]
    #[pyo3(signature = (count, scale, name, flag = false, offset = 0))]
    fn mixed(count: i64, scale: f64, name: &str, flag: bool, offset: i64) -> f64 {
        count as f64 * scale + f64::from(name.bytes().next().unwrap_or(0)) + f64::from(flag) + offset as f64
    }

    #[pyclass(get_all, set_all, subclass, immutable_type)]
    struct Vec {
        x: f64,
        y: f64,
    }

    #[pymethods]
    impl Vec {
        #[new]
        fn new(x: f64, y: f64) -> Self {
            Self { x, y }
        }

        fn norm2(&self) -> f64 {
            self.x * self.x + self.y * self.y
        }

        fn dot(&self, other: &Self) -> f64 {
            self.x * other.x + self.y * other.y
        }

        fn __add__(&self, other: &Self) -> Self {
            Self { x: self.x + other.x, y: self.y + other.y }
        }
    }
}
