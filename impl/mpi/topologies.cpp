// Cartesian topologies. Ranks are never reordered.
#include <algorithm>
#include <numeric>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

const Grid& grid_of(MPI_Comm comm) {
  const std::optional<Grid>& grid = communicators[comm].grid;
  if (!grid) fail(MPI_ERR_TOPOLOGY, "the communicator has no Cartesian topology");
  return *grid;
}

/// Fails if that is more than `most`.
int nodes_in(std::span<const int> sizes, int most) {
  int nodes = 1;
  for (const int size : sizes) {
    require(size > 0, MPI_ERR_DIMS, "the size of a dimension is not positive");
    require(size <= most / nodes, MPI_ERR_ARG, "the grid has more nodes than the communicator has ranks");
    nodes *= size;
  }
  return nodes;
}

template <class T>
std::span<T> dimensions_of(T* values, int dimensions) {
  require(dimensions >= 0, MPI_ERR_DIMS, "the number of dimensions is negative");
  return array_of(values, dimensions);
}

std::vector<int> coordinates_of(const Grid& grid, int rank) {
  std::vector<int> coordinates(grid.sizes.size());
  for (std::size_t dimension = coordinates.size(); dimension-- > 0; rank /= grid.sizes[dimension])
    coordinates[dimension] = rank % grid.sizes[dimension];
  return coordinates;
}

/// The coordinate within the grid that stands for this one; -1 beyond an edge.
int wrapped(const Grid& grid, std::size_t dimension, std::int64_t coordinate) {
  const int size = grid.sizes[dimension];
  const auto within = static_cast<int>((coordinate % size + size) % size);
  return within == coordinate || grid.periods[dimension] != 0 ? within : -1;
}

/// `MPI_PROC_NULL` beyond an edge.
int rank_in(const Grid& grid, std::span<const int> coordinates) {
  int rank = 0;
  for (std::size_t dimension = 0; dimension < coordinates.size(); ++dimension) {
    const int coordinate = wrapped(grid, dimension, coordinates[dimension]);
    if (coordinate < 0) return MPI_PROC_NULL;
    rank = rank * grid.sizes[dimension] + coordinate;
  }
  return rank;
}

void copy_dimensions(const std::vector<int>& values, int* into, int room) {
  require(room >= std::ssize(values), MPI_ERR_ARG, "an array is too short for the dimensions");
  std::copy(values.begin(), values.end(), array_of(into, static_cast<int>(values.size())).begin());
}

/// Splits `nodes` into falling factors of at most `most`, each as small as the ones before it allow.
bool factorise(int nodes, int most, std::span<int> factors) {
  if (nodes == 1 || factors.empty()) return nodes == 1;
  // Divisors come in pairs, so the square root bounds the search.
  std::vector<int> divisors;
  for (int divisor = 1; divisor <= nodes / divisor; ++divisor) {
    if (nodes % divisor == 0)
      divisors.insert(divisors.begin() + std::ssize(divisors) / 2, {divisor, nodes / divisor});
  }
  for (const int factor : divisors) {
    if (factor == 1 || factor > most || !factorise(nodes / factor, factor, factors.subspan(1))) continue;
    factors[0] = factor;
    return true;
  }
  return false;
}

}  // namespace

SHMCHECK_MPI_CALL(Dims_create)
int PMPI_Dims_create(int nodes, int dimensions, int sizes[]) {
  return call(__func__, [&] {
    require(nodes > 0, MPI_ERR_ARG, "the number of nodes is not positive");
    std::vector<int> factors;
    for (const int size : dimensions_of(sizes, dimensions)) {
      require(size == 0 || (size > 0 && nodes % size == 0), MPI_ERR_DIMS,
              "the given sizes do not divide the nodes");
      size == 0 ? factors.push_back(1) : void(nodes /= size);
    }
    require(factorise(nodes, nodes, factors), MPI_ERR_DIMS, "the given sizes leave nodes over");
    auto factor = factors.begin();
    for (int& size : dimensions_of(sizes, dimensions)) size = size == 0 ? *factor++ : size;
  });
}

SHMCHECK_MPI_CALL(Cart_create)
int PMPI_Cart_create(MPI_Comm comm, int dimensions, const int sizes[], const int periods[], int /*reorder*/,
                     MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Communicator& /*parent*/) {
    Team& team = intracommunicator(comm).team;
    const int nodes = nodes_in(dimensions_of(sizes, dimensions), team.size());
    Grid grid{{sizes, sizes + dimensions}};
    for (const int period : dimensions_of(periods, dimensions)) grid.periods.push_back(period != 0 ? 1 : 0);
    std::vector<int> members(team.self() < nodes ? nodes : 0);
    std::iota(members.begin(), members.end(), 0);
    return Communicator{.team = checked(team.form("MPI_Cart_create", members)), .grid = std::move(grid)};
  });
}

SHMCHECK_MPI_CALL(Cart_sub)
int PMPI_Cart_sub(MPI_Comm comm, const int remain[], MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Communicator& parent) {
    const Grid& whole = grid_of(comm);
    // The ranks of one part share the coordinates that are dropped.
    std::vector<int> corner = coordinates_of(whole, parent.rank());
    Grid part;
    for (std::size_t dimension = 0; dimension < corner.size(); ++dimension) {
      if ((&pointee(remain))[dimension] == 0) continue;
      corner[dimension] = 0;
      part.sizes.push_back(whole.sizes[dimension]);
      part.periods.push_back(whole.periods[dimension]);
    }
    Communicator child = split("MPI_Cart_sub", parent, rank_in(whole, corner), 0);
    child.grid = std::move(part);
    return child;
  });
}

SHMCHECK_MPI_CALL(Cart_map)
int PMPI_Cart_map(MPI_Comm comm, int dimensions, const int sizes[], const int /*periods*/[], int* rank) {
  return call(__func__, comm, [&] {
    const Team& team = intracommunicator(comm).team;
    pointee(rank) =
        team.self() < nodes_in(dimensions_of(sizes, dimensions), team.size()) ? team.self() : MPI_UNDEFINED;
  });
}

SHMCHECK_MPI_CALL(Cart_get)
int PMPI_Cart_get(MPI_Comm comm, int room, int sizes[], int periods[], int coordinates[]) {
  return call(__func__, comm, [&] {
    const Grid& grid = grid_of(comm);
    copy_dimensions(grid.sizes, sizes, room);
    copy_dimensions(grid.periods, periods, room);
    copy_dimensions(coordinates_of(grid, communicators[comm].rank()), coordinates, room);
  });
}

SHMCHECK_MPI_CALL(Cart_coords)
int PMPI_Cart_coords(MPI_Comm comm, int rank, int room, int coordinates[]) {
  return call(__func__, comm, [&] {
    const Grid& grid = grid_of(comm);
    require(rank >= 0 && rank < communicators[comm].team.size(), MPI_ERR_RANK,
            "the communicator has no such rank");
    copy_dimensions(coordinates_of(grid, rank), coordinates, room);
  });
}

SHMCHECK_MPI_CALL(Cart_rank)
int PMPI_Cart_rank(MPI_Comm comm, const int coordinates[], int* rank) {
  return call(__func__, comm, [&] {
    const Grid& grid = grid_of(comm);
    const int found = rank_in(grid, array_of(coordinates, static_cast<int>(grid.sizes.size())));
    require(found != MPI_PROC_NULL, MPI_ERR_ARG,
            "a coordinate lies outside a dimension that is not periodic");
    pointee(rank) = found;
  });
}

SHMCHECK_MPI_CALL(Cart_shift)
int PMPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int* source, int* destination) {
  return call(__func__, comm, [&] {
    const Grid& grid = grid_of(comm);
    require(dimension >= 0 && dimension < std::ssize(grid.sizes), MPI_ERR_DIMS,
            "the grid has no such dimension");
    const auto neighbour = [&](std::int64_t steps) {
      std::vector<int> coordinates = coordinates_of(grid, communicators[comm].rank());
      coordinates[dimension] = wrapped(grid, dimension, coordinates[dimension] + steps);
      return rank_in(grid, coordinates);
    };
    std::tie(pointee(source), pointee(destination)) =
        std::pair(neighbour(-std::int64_t{distance}), neighbour(distance));
  });
}

SHMCHECK_MPI_CALL(Cartdim_get)
int PMPI_Cartdim_get(MPI_Comm comm, int* dimensions) {
  return call(__func__, comm, [&] { pointee(dimensions) = static_cast<int>(grid_of(comm).sizes.size()); });
}

SHMCHECK_MPI_CALL(Topo_test)
int PMPI_Topo_test(MPI_Comm comm, int* kind) {
  return call(__func__, comm, [&] { pointee(kind) = communicators[comm].grid ? MPI_CART : MPI_UNDEFINED; });
}

}  // namespace shmcheck::mpi
